"""The two sources: WildFireVQA's question files by download, and FLAME 3's frames in the user's folder or zip."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path, PurePosixPath

from ai4fire.data.downloads import download
from ai4fire.data.images import file_stamp, files_under
from ai4fire.errors import InputError
from ai4fire.task import Source

from .options import AerialOptions

QUESTIONS_URL = "https://huggingface.co/datasets/mobiiin/WildFire_VQA/resolve/main"
QUESTION_FILES = [
    f"vqa_response_{part}_altitude_GT_hotspot_PD7_DS1_DS3_DS7_DS8_LD1_CMR4_PD8_CL1_CL1.json"
    for part in ("Sycan_2A_FIRE", "Sycan_2D_FIRE", "Sycan_2D_NoFIRE")
]
HOW_TO_GET_FRAMES = (
    "FLAME 3 needs an account, so download it yourself: CVSubset.zip (6.2 GB) from IEEE DataPort, "
    "https://doi.org/10.21227/w0mz-aq48, or the Kaggle data set "
    "brycehopkins/flame-3-computer-vision-subset-sycan-marsh. Name that zip, or the unpacked folder, as `source`."
)


@dataclass(frozen=True, eq=False)
class File:
    """A file on disk or in a zip."""

    name: str  # in full, for messages
    inside: PurePosixPath  # its place in the source
    size: int
    stamp: object  # changes whenever the content does
    read: Callable[[], bytes]


def _on_disk(path: Path) -> File:
    return File(
        str(path), PurePosixPath(path.resolve().as_posix()), path.stat().st_size, file_stamp(path), path.read_bytes
    )


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    try:
        return archive.read(member)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{archive.filename}: cannot unpack {member.filename}: {error}.") from None


@contextmanager
def files_in(source: Path) -> Iterator[list[File]]:
    """Every file of a folder or zip. A zip is read in place, since unpacking it would take 7 GB."""
    if source.is_dir():
        yield [_on_disk(path) for path in files_under(source)]
        return
    try:
        archive = zipfile.ZipFile(source)
    except OSError, zipfile.BadZipFile:
        cause = "is neither a folder nor a whole zip file" if source.exists() else "no such folder or zip"
        raise InputError(f"{source}: {cause}. {HOW_TO_GET_FRAMES}") from None
    with archive:
        yield [
            File(
                f"{source}/{member.filename}",
                PurePosixPath(member.filename.replace("\\", "/")),
                member.file_size,
                (member.filename, member.file_size, member.CRC),
                partial(_unpacked, archive, member),
            )
            for member in sorted(archive.infolist(), key=lambda member: member.filename)
        ]


def question_files(source_files: list[File], options: AerialOptions) -> list[File]:
    def named(files: list[File]) -> list[File]:
        return [file for file in files if fnmatch(file.inside.name.lower(), "vqa_response_*.json")]

    if not options.questions:
        return named(source_files) or [_on_disk(path) for path in _download_questions()]
    if options.questions.is_file():
        return [_on_disk(options.questions)]
    if found := named([_on_disk(path) for path in sorted(options.questions.rglob("*.json"))]):
        return found
    raise InputError(f"{options.questions}: is neither a question file nor a folder of vqa_response_*.json files.")


def _download_questions() -> list[Path]:
    try:
        return [download(f"{QUESTIONS_URL}/{name}", f"wildfirevqa/{name}") for name in QUESTION_FILES]
    except InputError as error:
        advice = "Question files go in the FLAME 3 folder, or in the option `questions`."
        raise InputError(f"{error} {advice} {HOW_TO_GET_FRAMES}") from None


WILDFIRE_VQA = Source(
    title="WildFireVQA's questions on FLAME 3's drone frames",
    terms="Questions and labels: WildFireVQA (Habibpour et al., arXiv 2604.20190), Apache-2.0 or CC BY 4.0: it states "
    "both. Frames: FLAME 3 (Hopkins et al., DOI 10.21227/w0mz-aq48), CC BY 4.0.",
    fetch=lambda _: _download_questions()[0].parent,
    how=f"That brings only the questions. {HOW_TO_GET_FRAMES}",
    shareable_images=True,
    self_contained=False,
)
