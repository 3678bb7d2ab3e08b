"""A camera's frame as a model sees it: scaled down, and with the printed timestamp blacked out."""

import hashlib
from math import ceil
from pathlib import Path
from typing import Any

from ai4fire.data.images import decode_image, encode_jpeg, file_stamp, keep_image, prepare_once, read_image_file
from ai4fire.errors import InputError

from .options import PUBLISHED_WIDTH

RECIPE = "smoke frame 1"  # raise it when the pixels change
CAPTION_ROWS = 32  # of a frame up to 1568 wide; newer cameras scale their caption with the picture
QUALITY = 85


def prepare_frame(path: Path, width: int, *, masked: bool) -> dict[str, Any]:
    """The prepared `image`, and the `sha256` of the file it came from."""
    return prepare_once((RECIPE, file_stamp(path), width, masked), lambda: _prepare(path, width, masked))


def _prepare(path: Path, width: int, masked: bool) -> dict[str, Any]:
    from PIL.Image import Resampling

    content = read_image_file(path)
    original = decode_image(content, path)
    width = min(width, original.width)
    height = round(original.height * width / original.width)
    caption_rows = ceil(CAPTION_ROWS * width / min(original.width, PUBLISHED_WIDTH))
    if height <= caption_rows:
        raise InputError(f"{path}: at {original.width} x {original.height} pixels, is no camera frame.")
    image = original.convert("RGB").resize((width, height), Resampling.LANCZOS)
    if masked:
        image.paste((0, 0, 0), (0, 0, width, caption_rows))
    return {"image": keep_image(encode_jpeg(image, QUALITY)), "sha256": hashlib.sha256(content).hexdigest()}
