"""A folder that holds the release: the user's own, or one unpacked from a zip or from the download."""

import logging
import re
import shutil
import zipfile
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

from ai4fire.data.disk import cache, sha256
from ai4fire.data.downloads import download
from ai4fire.errors import InputError

log = logging.getLogger("ai4fire")
COMMIT = "e7e1a5b29ac41a39cbb520b230fb12d15d7f10f7"
URL = f"https://codeload.github.com/yzhao062/AI4Fire/zip/{COMMIT}"
MAX_UNPACKED_BYTES = 2 * 2**30
# Only data is unpacked, and only to a name that cannot leave the folder.
_DATA = re.compile(r"(?:(?!archive-)[^/]+/)?((?:task-[\w-]+|repeat)/[\w.-]+\.(?:jsonl?|csv)|manifest-v1\.json)")


def checkout(given: Path | None) -> Path:
    if given is None:
        log.info("Using commit %s of github.com/yzhao062/AI4Fire, which is downloaded once.", COMMIT[:7])
        return _unpacked(download(URL, f"release/AI4Fire-{COMMIT}.zip"))
    if not given.exists():
        raise InputError(f"{given}: does not exist. Name a checkout of the release, or nothing to download it.")
    return given if given.is_dir() else _unpacked(given)


def _unpacked(archive: Path) -> Path:
    try:
        with zipfile.ZipFile(archive) as zipped:
            wanted = {found[1]: each for each in zipped.infolist() if (found := _DATA.fullmatch(each.filename))}
            if not wanted:
                raise InputError(f"{archive}: holds no task folder of the AI4Fire release.")
            if sum(member.file_size for member in wanted.values()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{archive}: unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB.")
            if not (target := cache("unpacked", f"release-{sha256(archive)[:16]}")).exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                with TemporaryDirectory(dir=target.parent) as scratch:
                    for name, member in wanted.items():
                        (path := Path(scratch, "release", name)).parent.mkdir(parents=True, exist_ok=True)
                        with zipped.open(member) as packed, path.open("wb") as file:
                            shutil.copyfileobj(packed, file)
                    Path(scratch, "release").rename(target)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{archive}: is neither a folder nor a whole zip file ({error}).") from None
    return target
