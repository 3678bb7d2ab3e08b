"""FIgLib's frames: in a folder of sequences, or on HPWREN's server and pinned by a list of their hashes."""

import logging
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from itertools import chain
from pathlib import Path
from urllib.parse import quote, unquote

from ai4fire.data.disk import cache, replacing, sha256
from ai4fire.data.downloads import download
from ai4fire.data.hashing import digest
from ai4fire.data.images import decode_image, files_under, in_threads, read_image_file
from ai4fire.errors import InputError, some
from ai4fire.task import Source

from .design import choose_targets
from .names import Frame, Sequence, frame_named, sequence_named
from .options import SmokeOptions

BASE = "https://cdn.hpwren.ucsd.edu/HPWREN-FIgLib-Data"
DOWNLOAD_SINCE = date(2026, 1, 1)
LAYOUT = "<date>_<fire>_<camera>/<unix time>_<signed offset>.jpg"

_LINK = re.compile(r"""href\s*=\s*["']?([^"'\s>]+)""", re.I)
_PIN = re.compile(r"([0-9a-f]{64})  (.+)")

log = logging.getLogger("ai4fire")


@dataclass(frozen=True)
class Library:
    frames: list[Frame]
    path: Callable[[Frame], Path]  # may download
    notes: list[str] = field(default_factory=list)


def open_library(source: Path) -> Library:
    if source.is_dir():
        return _folder(source)
    if source.is_file() and source.suffix == ".sha256":
        return _pinned(source)
    cause = "is neither a folder of sequences nor a .sha256 frame list" if source.exists() else "no such folder"
    raise InputError(f"{source}: {cause}. Unpack FIgLib's archives into one folder, as {LAYOUT}.")


def _folder(source: Path) -> Library:
    paths: dict[Frame, Path] = {}
    unnamed, archives = Counter[str](), set()
    for path in files_under(source.resolve()):
        if path.name.startswith("."):
            continue
        if frame := frame_named(f"{path.parent.name}/{path.name}"):
            paths.setdefault(frame, path)
        elif path.suffix.lower() in (".jpg", ".jpeg"):
            unnamed[path.parent.name] += 1
        elif path.suffix.lower() == ".tgz":
            archives.add(path.stem)
    notes = [f"Pictures not named {LAYOUT} have no label: {unnamed.total():,} in {some(unnamed, 3)}."] * bool(unnamed)
    if packed := archives - {frame.sequence.name for frame in paths}:
        notes.append(f"Archives are not read until you unpack them: {some(sorted(packed), 3)}.")
    if not paths:
        raise InputError(" ".join([f"{source}: holds no frames named {LAYOUT}.", *notes]))

    def path_of(frame: Frame) -> Path:
        if frame not in paths:
            raise InputError(f"{source}: lacks the frame {frame.file}.")
        return paths[frame]

    return Library(list(paths), path_of, notes)


def _pinned(source: Path) -> Library:
    checksums = {}
    for number, line in enumerate(source.read_text("utf-8-sig", "replace").splitlines(), 1):
        if (pin := _PIN.fullmatch(line.strip())) and (frame := frame_named(pin[2])):
            checksums[frame] = pin[1]
        elif line.strip():
            raise InputError(f"{source}, line {number}: is not a SHA-256, two spaces and {LAYOUT}.")
    return Library(list(checksums), lambda frame: _download_frame(frame, checksums.get(frame)))


def _download_frame(frame: Frame, checksum: str | None = None) -> Path:
    # The server answers 403 to a bare plus sign, which every smoke frame's name holds.
    return download(f"{BASE}/{quote(frame.file)}", f"figlib/{frame.file}", checksum=checksum)


def _checked_download(frame: Frame) -> str:
    """The frame's SHA-256. Only a whole picture is kept and pinned."""
    path = _download_frame(frame)
    try:
        decode_image(read_image_file(path), f"{BASE}/{frame.file}")
    except InputError as error:
        path.unlink()
        raise InputError(f"{error} Try again, or leave it out with the option `exclude`.") from None
    return sha256(path)


def _links(page: Path) -> list[list[str]]:
    return [unquote(link).split("/") for link in _LINK.findall(page.read_text("latin-1"))]


def _listed_sequences() -> list[Sequence]:
    page = download(f"{BASE}/index.html", "figlib/index.html")
    links = _links(page)
    page.unlink()  # the library grows, so the next listing is a new one
    named = (sequence_named(link[-2]) for link in links if len(link) > 1 and link[-1] in ("index.html", ""))
    return sorted({sequence for sequence in named if sequence})


def _listed_frames(sequence: Sequence) -> set[Frame]:
    page = download(f"{BASE}/{quote(sequence.name)}/index.html", f"figlib/{sequence.name}/index.html")
    frames = {frame for link in _links(page) if (frame := frame_named(f"{sequence.name}/{link[-1]}"))}
    if not frames:
        log.warning("%s lists no frames with an offset, and is left out.", sequence.name)
        page.unlink()
    return frames


def fetch(options: SmokeOptions) -> Path:
    """Download the frames that the design needs, and pin them: later runs use the same list and ask for nothing."""
    options = options.model_copy(update={"since": options.since or DOWNLOAD_SINCE})
    choice = digest(options.design, options.since, options.until, sorted(options.excluded))
    pins = cache("sources", "figlib", f"frames-{choice[:8]}.sha256")
    if pins.exists():
        log.info("Using the frames pinned in %s. Delete that file to look for newer fires.", pins)
        library = _pinned(pins)
        in_threads(library.path, library.frames)
        return pins
    listed = _listed_sequences()
    listings = in_threads(_listed_frames, (sequence for sequence in listed if options.covers(sequence)))
    targets, notes = choose_targets(filter(options.keeps, chain(*listings.values())), options.design)
    if not targets:
        raise InputError(
            f"{BASE}: none of the {len(listed):,} sequences it lists gives items from {options.since} "
            f"to {options.until or 'today'}. Change the options `since` and `until`."
        )
    for note in notes:
        log.warning("%s", note)
    frames = sorted({frame for target in targets for frame in target.frames})
    log.info("Downloading %d FIgLib frames.", len(frames))
    checksums = in_threads(_checked_download, frames)
    with replacing(pins) as scratch:
        scratch.write_bytes("".join(f"{checksums[frame]}  {frame.file}\n" for frame in frames).encode())
    return pins


FIGLIB = Source(
    title="HPWREN Fire Ignition images Library (FIgLib)",
    terms="Frames: HPWREN, University of California San Diego, https://www.hpwren.ucsd.edu/, CC BY-NC-ND 4.0. "
    "Non-commercial use only; altered frames may not be passed on.",
    fetch=fetch,
    how=f"No account is needed. Or name as `source` a folder of frames named {LAYOUT}, "
    "or the .sha256 frame list of an earlier download.",
)
