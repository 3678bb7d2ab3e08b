"""Images that models see. They live in the cache under their hash; items and runs hold only `image:<hash>.<type>`."""

import hashlib
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from ai4fire.data.disk import cache, replacing
from ai4fire.data.hashing import digest
from ai4fire.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 64_000_000
MAX_BYTES = 64 * 2**20
MAX_THREADS = 8
REFERENCE = re.compile(r"image:([0-9a-f]{64}\.(?:jpeg|png|webp|gif))")


def keep_image(content: bytes, kind: str = "jpeg") -> str:
    """Put an encoded image in the cache and return its reference."""
    reference = f"image:{hashlib.sha256(content).hexdigest()}.{kind}"
    if not (path := image_path(reference)).exists():
        with replacing(path) as scratch:
            scratch.write_bytes(content)
    return reference


def image_path(reference: str) -> Path:
    if not (parts := REFERENCE.fullmatch(reference)):
        raise InputError(f"{reference[:80]!r} is not an image reference.")
    return cache("images", parts[1])


def image_references(value: object) -> Iterator[str]:
    """Every image reference in an item's inputs, however nested."""
    if isinstance(value, str):
        if REFERENCE.fullmatch(value):
            yield value
    elif isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from image_references(part)


def images_at_hand(value: object) -> bool:
    """Whether the cache holds every image that `value` refers to."""
    return all(image_path(reference).exists() for reference in image_references(value))


def check_image_size(size: int, name: object) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name}: is larger than {MAX_BYTES >> 20} MB, the limit for an image.")


def files_under(folder: Path) -> list[Path]:
    """Every file, in order. Links to folders are followed at the top, where people gather their copies."""
    return [path for pattern in ("*", "*/**/*") for path in sorted(folder.glob(pattern)) if path.is_file()]


def read_image_file(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path}: no such image.")
    check_image_size(path.stat().st_size, path)
    return path.read_bytes()


def decode_image(content: bytes, name: object) -> Image:
    """Decode the whole image, so that an empty, cut or oversized one is named now."""
    import PIL.Image

    if not content:
        raise InputError(f"{name}: the image file is empty.")
    try:
        image = PIL.Image.open(io.BytesIO(content))
        if image.width * image.height > MAX_PIXELS:
            raise PIL.Image.DecompressionBombError
        image.load()
    except PIL.Image.DecompressionBombError:
        raise InputError(
            f"{name}: has more than {MAX_PIXELS // 10**6} million pixels, the limit for an image."
        ) from None
    except OSError, SyntaxError, ValueError:
        raise InputError(f"{name}: is not an image, or is corrupt or cut short.") from None
    return image


def encode_jpeg(image: Image, quality: int) -> bytes:
    buffer = io.BytesIO()
    image.info.clear()  # a camera's comment may spell the time
    image.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def file_stamp(path: Path) -> tuple[object, ...]:
    """Changes whenever the file does, without reading it."""
    if not path.is_file():
        raise InputError(f"{path}: no such image.")
    status = path.stat()
    return ascii(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def prepare_once(recipe: object, prepare: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """What `prepare` returned for this recipe before, if its images are still in the cache; else what it returns now.

    The recipe is JSON that names the input's stamp and every setting that shapes the result.
    """
    record = cache("prepared", f"{digest(recipe)}.json")
    with suppress(FileNotFoundError, orjson.JSONDecodeError):
        prepared: dict[str, Any] = orjson.loads(record.read_bytes())
        if images_at_hand(prepared):
            return prepared
    prepared = prepare()
    with replacing(record) as scratch:
        scratch.write_bytes(orjson.dumps(prepared))
    return prepared


def in_threads[Key, Value](work: Callable[[Key], Value], keys: Iterable[Key]) -> dict[Key, Value]:
    """`work` once for each distinct key. Pillow frees the interpreter; a thread holds one image at a time."""
    distinct = list(dict.fromkeys(keys))
    with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as pool:
        return dict(zip(distinct, pool.map(work, distinct), strict=True))
