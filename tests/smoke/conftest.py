import io
from datetime import UTC, datetime

import numpy as np
import pytest
from PIL import Image

FULL = range(-2400, 2401, 300)


@pytest.fixture
def fresh_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AI4FIRE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def figlib(tmp_path):
    """Writes generated sequences of noise, brighter after the plume, and returns the folder that holds them."""
    random = np.random.default_rng(0)

    def write(*sequences, offsets=FULL, late=0, under="", size=(96, 72)):
        for sequence in sequences:
            plume = int(datetime.strptime(sequence[:8], "%Y%m%d").replace(hour=20, tzinfo=UTC).timestamp()) + late
            folder = tmp_path / "figlib" / under / sequence
            folder.mkdir(parents=True, exist_ok=True)
            for offset in offsets:
                level = random.integers(80, 100) + 12 * (offset > 0)
                buffer = io.BytesIO()
                Image.fromarray(random.normal(level, 5, (*size[::-1], 3)).astype(np.uint8)).save(buffer, "JPEG")
                (folder / f"{plume + offset}_{offset:+06d}.jpg").write_bytes(buffer.getvalue())
        return tmp_path / "figlib"

    return write
