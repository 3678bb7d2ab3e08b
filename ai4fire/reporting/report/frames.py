"""A task's images. The page points at the local cache, and holds a small copy only where the terms allow one."""

import base64
from collections.abc import Iterable

from ai4fire.data.hashing import to_json
from ai4fire.data.images import REFERENCE, decode_image, encode_jpeg, image_path, in_threads
from ai4fire.scoring.sheet import Sheet

PREVIEW_PIXELS, PREVIEW_QUALITY = 400, 60
MOST_PREVIEWS = 1_000


def frames(sheet: Sheet, *, previews: bool) -> tuple[dict[str, str | None], Iterable[tuple[str, str]]]:
    """Each image's address in the cache, or None if it is not there; and the small copies as (reference, base64)."""
    named = dict.fromkeys(found[0] for item in sheet.items for found in REFERENCE.finditer(to_json(item.inputs)))
    paths = {reference: image_path(reference) for reference in named}
    places = {reference: path.absolute().as_uri() if path.exists() else None for reference, path in paths.items()}
    allowed = previews and sheet.task.source.shareable_images
    return places, in_threads(_preview, [each for each in places if allowed and places[each]][:MOST_PREVIEWS]).items()


def _preview(reference: str) -> str:
    path = image_path(reference)
    image = decode_image(path.read_bytes(), path).convert("RGB")
    image.thumbnail((PREVIEW_PIXELS, PREVIEW_PIXELS))
    return base64.b64encode(encode_jpeg(image, PREVIEW_QUALITY)).decode()
