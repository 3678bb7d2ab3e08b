"""Which frames are asked about, and which earlier frame goes with each. Only names are needed."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ai4fire.data.hashing import chance
from ai4fire.errors import some

from .names import Frame, Sequence

LADDER = (-2400, -1800, -1200, -600, 300, 900, 1500, 2400)
NOMINAL_GAPS = {-1800: 600, -1200: 1200, -600: 1800, 300: 600, 900: 1200, 1500: 1800}  # by rung
DOUBTFUL_SECONDS = 180  # so near the plume's start, a frame may or may not show it
RUNG_TOLERANCE = 600
GAP_TOLERANCE = 90


@dataclass(frozen=True)
class Target:
    frame: Frame
    rung: int
    reference: Frame | None  # None for the first design's own reference frames

    @property
    def gap(self) -> int | None:
        return self.frame.offset - self.reference.offset if self.reference else None

    @property
    def frames(self) -> list[Frame]:
        return [self.frame, self.reference] if self.reference else [self.frame]


def choose_targets(frames: Iterable[Frame], design: str) -> tuple[list[Target], list[str]]:
    """The targets in order of sequence and time, and notes on what was left out."""
    sequences: defaultdict[Sequence, list[Frame]] = defaultdict(list)
    for frame in sorted(frames):
        sequences[frame.sequence].append(frame)
    targets, unmatched = [], []
    for listed in sequences.values():
        usable = [frame for frame in _one_annotation(listed) if abs(frame.offset) >= DOUBTFUL_SECONDS]
        clear = [frame for frame in usable if not frame.smoke]
        ladder = _ladder(usable)
        for frame, rung in ladder.items():
            if design == "first":
                earliest = min(ladder)
                targets.append(Target(frame, rung, None if frame == earliest or earliest.smoke else earliest))
            elif rung in NOMINAL_GAPS:
                wanted = frame.offset - NOMINAL_GAPS[rung]
                if reference := _nearest(clear, wanted, GAP_TOLERANCE):
                    targets.append(Target(frame, rung, reference))
                else:
                    unmatched.append(frame.file)
    used = {target.frame.sequence for target in targets}
    left_out = {
        f"Frames dropped for want of a clear reference within {GAP_TOLERANCE} s of the nominal gap": unmatched,
        "Sequences that give no item": [sequence.name for sequence in sequences if sequence not in used],
        "Sequences annotated twice (the fuller annotation is used, where both agree on the label)": [
            sequence.name for sequence, listed in sequences.items() if len({f.plume_epoch for f in listed}) > 1
        ],
    }
    return targets, [f"{what}: {len(names):,} ({some(names, 3)})." for what, names in left_out.items() if names]


def _one_annotation(frames: list[Frame]) -> list[Frame]:
    plumes = Counter(frame.plume_epoch for frame in frames)
    fullest = max(sorted(plumes), key=plumes.__getitem__)
    return [frame for frame in frames if frame.plume_epoch == fullest and not min(plumes) < frame.epoch <= max(plumes)]


def _nearest(frames: list[Frame], offset: int, tolerance: int) -> Frame | None:
    """Of two as near, the earlier."""
    near = (frame for frame in frames if abs(frame.offset - offset) <= tolerance)
    return min(near, key=lambda frame: abs(frame.offset - offset), default=None)


def _ladder(frames: list[Frame]) -> dict[Frame, int]:
    rungs: dict[Frame, int] = {}
    for rung in LADDER:
        frame = _nearest(frames, rung, RUNG_TOLERANCE)
        if frame and frame.smoke == (rung > 0):
            rungs.setdefault(frame, rung)
    return rungs


def other_camera_frames(targets: list[Target]) -> dict[Sequence, Frame]:
    """For each sequence, a clear frame from another camera: from another site and fire where there is one.

    One frame serves a whole sequence, so it says nothing of the label.
    """
    donors = {target.frame.sequence: target.reference for target in reversed(targets) if target.reference}
    chosen = {}
    for own in {target.frame.sequence for target in targets}:
        if others := [other for other in donors if other.camera != own.camera]:
            *_, best = min((o.site == own.site, o.fire == own.fire, chance(own.name, o.name), o) for o in others)
            chosen[own] = donors[best]
    return chosen


def gap_separation(targets: list[Target]) -> float:
    """How well the time gap alone tells smoke from clear: 0.5 not at all, 1 perfectly.

    The larger of the gap's AUROC, either way round, and the balanced accuracy of the best label per nominal gap.
    """
    gaps = np.array([target.gap for target in targets])
    nominal = np.array([NOMINAL_GAPS[target.rung] for target in targets])
    smoke = np.array([target.frame.smoke for target in targets])
    ordered = np.sign(gaps[smoke, None] - gaps[~smoke]).mean()
    surplus = sum(max(0, (nominal[smoke] == gap).mean() - (nominal[~smoke] == gap).mean()) for gap in set(nominal))
    return 0.5 + float(max(abs(ordered), surplus)) / 2
