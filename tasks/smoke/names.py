"""FIgLib has no label files: the day, fire, camera and time since the plume are all in its names."""

import re
from dataclasses import dataclass
from datetime import date
from urllib.parse import unquote

_DAY_THEN_REST = re.compile(r"(?P<day>\d{8})(?:\.\d{4,6})?[-_](?P<rest>[\w .+()&',-]+)")
_KNOWN_CAMERA = re.compile(r"(.+?)[-_]([a-z0-9]+(?:-(?:[nsew]|tcs\d+))?-(?:mobo(?:-[cm])?|iqeye))")
_ANY_CAMERA = re.compile(r"(.+)_(.+)|(.*)()")
_FRAME = re.compile(r"(\d{10})_([+-]\d{5})\.jpe?g", re.I)


@dataclass(frozen=True, order=True)
class Sequence:
    """One camera's frames around one ignition."""

    name: str
    day: date
    fire_name: str
    camera: str

    @property
    def fire(self) -> str:
        """Names recur across days, and vary in case or carry a clock time within one."""
        return f"{self.day} " + re.sub(r"-\d{4}$", "", self.fire_name).casefold()

    @property
    def site(self) -> str:
        return self.camera.partition("-")[0]


@dataclass(frozen=True, order=True)
class Frame:
    sequence: Sequence
    offset: int  # seconds since the first visible plume
    epoch: int

    @property
    def smoke(self) -> bool:
        return self.offset > 0

    @property
    def plume_epoch(self) -> int:
        return self.epoch - self.offset

    @property
    def stem(self) -> str:
        return f"{self.epoch:010d}_{self.offset:+06d}"

    @property
    def file(self) -> str:
        """Its path on HPWREN's server."""
        return f"{self.sequence.name}/{self.stem}.jpg"


def sequence_named(name: str) -> Sequence | None:
    if not (parts := _DAY_THEN_REST.fullmatch(name)):
        return None
    try:
        day = date.fromisoformat(parts["day"])
    except ValueError:
        return None
    split = _KNOWN_CAMERA.fullmatch(parts["rest"]) or _ANY_CAMERA.fullmatch(parts["rest"])
    assert split
    fire_name, camera = (part for part in split.groups() if part is not None)
    return Sequence(name, day, fire_name, camera or name)


def frame_named(file: str) -> Frame | None:
    """The frame at `<sequence>/<epoch>_<offset>.jpg`. Some archives leave the plus sign as `%2B`."""
    folder, _, name = file.partition("/")
    sequence, parts = sequence_named(folder), _FRAME.fullmatch(unquote(name))
    return Frame(sequence, int(parts[2]), int(parts[1])) if sequence and parts else None
