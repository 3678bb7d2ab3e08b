"""What the Celsius TIFF yields: seven statistics, a fingerprint made of four of them, and a false-colour picture."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from ai4fire.data.images import decode_image, encode_jpeg
from ai4fire.errors import InputError
from ai4fire.task import Array, Inputs

STATISTICS = ("min", "max", "mean", "std", "top3_mean", "pct_over_200", "pct_over_400")
FINGERPRINT_TOLERANCE = 0.0015  # one step in the third decimal
QUALITY = 92


def read_celsius(content: bytes, name: object) -> Array:
    image = decode_image(content, name)
    if image.mode != "F":
        raise InputError(f"{name}: is not one band of floating-point temperatures. Use the 'Celsius TIFF' files.")
    celsius = np.asarray(image, np.float64)
    if not np.isfinite(celsius).all():
        raise InputError(f"{name}: holds pixels that are not a temperature (NaN or infinite).")
    return celsius


def summarise(celsius: Array) -> dict[str, float]:
    """Over all pixels, to three decimals. The `pct_` fields are percent, and count pixels on the threshold."""
    hottest = max(1, celsius.size * 3 // 100)
    values = (
        celsius.min(),
        celsius.max(),
        celsius.mean(),
        celsius.std(),
        np.partition(celsius, -hottest, axis=None)[-hottest:].mean(),
        100 * np.count_nonzero(celsius >= 200) / celsius.size,
        100 * np.count_nonzero(celsius >= 400) / celsius.size,
    )
    return {name: round(float(value), 3) for name, value in zip(STATISTICS, values, strict=True)}


def false_colour(celsius: Array) -> bytes:
    """A JPEG in the inferno colours, from the frame's own coldest pixel to its hottest."""
    from matplotlib import colormaps
    from PIL import Image

    scaled = (celsius - celsius.min()) / (np.ptp(celsius) or 1)
    return encode_jpeg(Image.fromarray(colormaps["inferno"](scaled, bytes=True)[..., :3]), QUALITY)


class Fingerprints[Key]:
    """Finds frames by their temperatures. FLAME 3's public subset is renumbered, so a number finds the wrong one."""

    def __init__(self, summaries: Mapping[Key, Inputs]) -> None:
        self._by_range: defaultdict[tuple[float, float], list[tuple[Key, Inputs]]] = defaultdict(list)
        for key, summary in summaries.items():
            self._by_range[summary["min"], summary["max"]].append((key, summary))

    def matches(self, stated: Inputs) -> list[Key]:
        """The frames with this minimum, maximum, mean and deviation; failing that, with the last two nearly so."""
        distances = {
            key: max(abs(summary[name] - round(stated[name], 3)) for name in ("mean", "std"))
            for key, summary in self._by_range.get((round(stated["min"], 3), round(stated["max"], 3)), ())
        }
        exact = [key for key, distance in distances.items() if distance == 0]
        return exact or [key for key, distance in distances.items() if distance <= FINGERPRINT_TOLERANCE]
