"""Images that are missing or corrupt, links that lead nowhere, and questions tied to no media. Nothing is fetched."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from ai4fire.auditing.contract import Check, Data, Finding
from ai4fire.data.images import REFERENCE, decode_image, image_path, read_image_file
from ai4fire.errors import InputError, some

MEDIA_FILE = re.compile(r"\.(jpe?g|png|webp|gif|tiff?|mp4|mov|avi|mkv|webm|wav|mp3)\b", re.I)
URL = re.compile(r"(https?|s3|gs|ftp)://[\w-]+(\.[\w-]+)*(:\d+)?([/?#]\S*)?", re.I)


def find(data: Data, links: Sequence[str] = (), required: bool = False) -> Iterator[Finding]:
    images = [[found[0] for found in REFERENCE.finditer(text)] for text in data.input_texts]
    yield from _broken(data, None, images, _image_fault(decode=data.source is not None))
    for name in links:
        yield from _broken(data, name, [_as_links(value) for value in data.values(name)], _link_fault(data))
    if required:
        yield from untied(data, links, [bool(references) for references in images])


def link_columns(data: Data) -> list[str]:
    """The table's columns that hold media files or URLs."""
    texts = (column for column in data.columns() if column.kind == "text" and len(column.levels) and not data.items)
    return [
        column.name
        for column in texts
        if all(MEDIA_FILE.search(cell) or URL.fullmatch(cell) for cell in column.levels[:20].tolist())
    ]


def untied(data: Data, links: Sequence[str], has_image: Sequence[bool] = ()) -> Iterator[Finding]:
    columns = [has_image or [False] * data.size, *map(data.values, links)]
    if rows := [row for row, cells in enumerate(zip(*columns, strict=True)) if not any(cells)]:
        yield Finding(
            "warning",
            links[0] if links else None,
            f"{len(rows):,} of {data.size:,} questions are tied to no image, video or link.",
            "If the set is meant to test perception, name each question's media: these can be answered without any.",
            {"untied": len(rows), "of": data.size},
            rows=rows,
            detail="untied",
            check="media",
        )


def _as_links(value: object) -> list[str]:
    return [str(link) for link in (value if isinstance(value, list | tuple) else [value]) if link]


def _image_fault(decode: bool) -> Callable[[str], str]:
    def fault(reference: str) -> str:
        path = image_path(reference)
        if not path.is_file() or not path.stat().st_size:
            return "missing"
        try:
            if decode:
                decode_image(read_image_file(path), reference)
        except InputError:
            return "corrupt"
        return ""

    return fault


def _link_fault(data: Data) -> Callable[[str], str]:
    folder = data.source and (data.source if data.source.is_dir() else data.source.parent)

    def fault(link: str) -> str:
        if re.match(r"\w{2,}:/", link):
            return "" if URL.fullmatch(link) else "malformed"
        if folder is None or REFERENCE.fullmatch(link):
            return ""
        path = folder / link.replace("\\", "/")
        return "missing" if not path.exists() else "" if path.stat().st_size or path.is_dir() else "empty"

    return fault


def _broken(
    data: Data, name: str | None, links: Sequence[Sequence[str]], fault: Callable[[str], str]
) -> Iterator[Finding]:
    fault = cache(fault)
    if rows := [row for row, own in enumerate(links) if any(map(fault, own))]:
        broken = {link: fault(link) for row in rows for link in links[row] if fault(link)}
        yield Finding(
            "hazard",
            name,
            f"{len(rows):,} of {data.size:,} {data.unit} have a broken {'link' if name else 'image'}: "
            f"{some((f'{link[:80]} ({why})' for link, why in broken.items()), 3)}.",
            "Restore the files or correct the links. A system cannot answer about what it is not shown.",
            {"broken": len(broken), "examples": dict(list(broken.items())[:20])},
            rows=rows,
            flags_items=True,
        )


check = Check(find, always=["items"])
