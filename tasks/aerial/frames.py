"""FLAME 3's frames: found by fingerprint, and prepared as a model sees them."""

from functools import partial
from pathlib import Path
from typing import Any

from ai4fire.data.images import check_image_size, decode_image, in_threads, keep_image, prepare_once
from ai4fire.errors import InputError, some
from ai4fire.task import Inputs

from .source import HOW_TO_GET_FRAMES, File
from .thermal import Fingerprints, false_colour, read_celsius, summarise

RECIPE = "aerial frame 1"  # raise it when the numbers or pixels change


class Frames:
    def __init__(self, source: Path, files: list[File]) -> None:
        self._source = source
        tiffs = _found(files, "thermal/celsius tiff", (".tif", ".tiff"))
        photos = _found(files, "rgb/corrected fov", (".jpg", ".jpeg"))
        if not tiffs:
            raise InputError(f"{source}: holds no FLAME 3 frames ('Thermal/Celsius TIFF'). {HOW_TO_GET_FRAMES}")
        self._photos = {tiff: photos.get(place) for place, tiff in tiffs.items()}
        self._summaries = in_threads(_summary, tiffs.values())
        self._fingerprints = Fingerprints(self._summaries)

    def holds(self, temperatures: Inputs) -> bool:
        return bool(self._fingerprints.matches(temperatures))

    def prepare(self, frame: str, temperatures: Inputs) -> dict[str, Any]:
        """The `rgb` and `thermal` pictures and the measured `temperatures` of the one frame that matches."""
        tiffs = self._fingerprints.matches(temperatures)
        if not tiffs:
            raise InputError(f"{self._source}: no TIFF has the temperatures of the frame {frame}.")
        first, *others = map(self._prepared, tiffs)
        if any(other != first for other in others):  # copies of one frame do no harm
            raise InputError(f"{some(tiff.name for tiff in tiffs)}: differ, yet all have the temperatures of {frame}.")
        return first

    def _prepared(self, tiff: File) -> dict[str, Any]:
        if not (photo := self._photos[tiff]):
            raise InputError(f"{tiff.name}: has no picture of the same number in 'RGB/Corrected FOV'.")
        pictures = prepare_once((RECIPE, tiff.stamp, photo.stamp), partial(_pictures, tiff, photo))
        return pictures | {"temperatures": self._summaries[tiff]}


def _found(files: list[File], folder: str, suffixes: tuple[str, ...]) -> dict[tuple[str, ...], File]:
    """The files of one kind, by what a frame's files have in common: the folders above, and the number."""
    return {
        (*file.inside.parts[:-3], file.inside.stem): file
        for file in files
        if "/".join(file.inside.parts[-3:-1]).lower() == folder
        and file.inside.suffix.lower() in suffixes
        and not file.inside.name.startswith(".")
    }


def _content(file: File) -> bytes:
    check_image_size(file.size, file.name)
    return file.read()


def _summary(tiff: File) -> dict[str, float]:
    return prepare_once((RECIPE, tiff.stamp), lambda: summarise(read_celsius(_content(tiff), tiff.name)))


def _pictures(tiff: File, photo: File) -> dict[str, str]:
    content = _content(photo)
    if decode_image(content, photo.name).format not in ("JPEG", "MPO"):
        raise InputError(f"{photo.name}: is not a JPEG.")
    return {"rgb": keep_image(content), "thermal": keep_image(false_colour(read_celsius(_content(tiff), tiff.name)))}
