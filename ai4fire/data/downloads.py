"""Downloading a source into the cache, and unpacking it."""

import os
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from ai4fire.data.disk import cache, replacing
from ai4fire.errors import InputError

MAX_UNPACKED_BYTES = 16 * 2**30


def mirrored(url: str) -> str:
    """`https://host/path` becomes `$AI4FIRE_MIRROR/host/path` where a mirror is set."""
    mirror = os.environ.get("AI4FIRE_MIRROR", "").rstrip("/")
    return f"{mirror}/{url.partition('://')[2]}" if mirror and not url.startswith(mirror) else url


def download(url: str, name: str, *, checksum: str | None = None, downloader: Callable[..., Any] | None = None) -> Path:
    """Fetch `url` to `name` under the cache's sources, unless it is there and its SHA-256 is right."""
    import pooch
    import requests

    target = cache("sources", name)
    pooch.get_logger().setLevel("WARNING")
    try:
        fetch = downloader or pooch.HTTPDownloader(timeout=60, chunk_size=2**16)
        pooch.retrieve(mirrored(url), checksum, target.name, target.parent, downloader=fetch)
    except (requests.RequestException, ValueError) as error:
        offline = isinstance(error, requests.ConnectionError)
        cause = f"no connection to {urlsplit(mirrored(url)).netloc}" if offline else str(error).rstrip(".")
        raise InputError(
            f"{url}: the download failed: {cause}. Try again, or name a local copy as the source."
        ) from None
    return target


def unzip(archive: Path, ending: str) -> Path:
    """Unpack into the cache the one member whose name ends so."""
    try:
        with zipfile.ZipFile(archive) as zipped:
            members = [
                member
                for member in zipped.infolist()
                if member.filename.lower().endswith(ending.lower()) and "__MACOSX" not in member.filename
            ]
            if len(members) != 1:
                raise InputError(f"{archive}: holds {len(members)} files that end in {ending}; one is expected.")
            member = members[0]
            if member.file_size > MAX_UNPACKED_BYTES:
                raise InputError(f"{archive}: unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB.")
            target = cache("unpacked", f"{member.CRC:08x}-{member.file_size}", PurePosixPath(member.filename).name)
            if not target.exists():
                with replacing(target) as scratch, zipped.open(member) as packed, scratch.open("wb") as file:
                    shutil.copyfileobj(packed, file)
    except zipfile.BadZipFile as error:
        raise InputError(f"{archive}: is not a whole zip file ({error}). Delete it and download it again.") from None
    return target
