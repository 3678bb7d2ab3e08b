"""Generated sequences in FIgLib's layout: hills under a drifting sky, and a plume that grows."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from ai4fire.data.images import encode_jpeg
from ai4fire.task import Array, Sample, Seen

FIRES = 14
OFFSETS = (-2400, -1800, -1200, -600, -300, 300, 900, 1500, 2400)
WIDTH, HEIGHT = 256, 192
HORIZON = 96  # the hills' summits stay above this row


def write(folder: Path) -> Path:
    from PIL import Image, ImageDraw

    random = np.random.default_rng(4)
    rows, columns = np.ogrid[:HEIGHT, :WIDTH]
    for fire in range(FIRES):
        plume = datetime(2026, 6, 1, 20, tzinfo=UTC) + timedelta(days=5 * fire)
        # The first fire is seen by two cameras.
        for camera in [f"peak{fire}-n-mobo-c"] + ["ridge-s-mobo-c"] * (fire == 0):
            ridge = HORIZON - 14 + 10 * np.sin(columns / random.uniform(20, 50) + random.uniform(0, 6))
            scene = np.where((rows < ridge)[..., None], (130, 170, 220), (70, 95, 55)) * random.uniform(0.85, 1.1)
            x, density, drift = random.uniform(50, 200), random.uniform(0.15, 1), random.uniform(-8, 8)
            mist = _puff(random.uniform(30, 220), 150, 14) * random.uniform(0.2, 0.5) * (fire % 4 == 1)
            sequence = folder / f"{plume:%Y%m%d}_Generated{fire + 1}Fire_{camera}"
            sequence.mkdir()
            for offset in OFFSETS:
                growth = max(offset, 0) / 2400
                veil = np.maximum(mist, _puff(x, 150 - 25 * growth, 6 + 30 * growth) * density * (offset > 0))
                pixels = (
                    scene
                    + (225 - scene) * veil[..., None]
                    + drift * offset / 2400
                    + random.normal(0, 2, veil.shape)[..., None]
                )
                image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
                taken = plume + timedelta(seconds=offset)
                ImageDraw.Draw(image).text((2, 2), f"GENERATED {taken:%Y-%m-%d %H:%M:%S}", fill="yellow")
                (sequence / f"{taken.timestamp():.0f}_{offset:+06d}.jpg").write_bytes(encode_jpeg(image, 85))
    return folder


def _puff(x: float, y: float, radius: float) -> Array:
    rows, columns = np.ogrid[:HEIGHT, :WIDTH]
    return np.outer(np.exp(-(((rows - y) / radius) ** 2)), np.exp(-(((columns - x) / radius * 1.5) ** 2)))


def _paleness(path: Path) -> float:
    """How far the palest spot on the ground stands out from the rest of it."""
    from PIL import Image

    with Image.open(path) as image:
        ground = np.asarray(image.convert("L").resize((64, 48)), float)[26:]
    return float(ground.max() - np.median(ground))


def reply(seen: Seen) -> str:
    """Looks for a pale patch. With an earlier frame it can discount mist, and so trust a fainter one."""
    *earlier, paleness = map(_paleness, seen.images)
    smoke = paleness - earlier[0] > 20 + 40 * seen.chance if earlier else paleness > 40 + 50 * seen.chance
    reason = "A pale patch rises from the slope." if smoke else "Nothing stands out from the slope."
    return f'{{"smoke": {str(smoke).lower()}, "reasoning": "{reason}"}}'


SAMPLE = Sample(write, reply)
