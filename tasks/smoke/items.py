"""From a library of frames to items, and back to the frames when a stored item lacks them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ai4fire.data.hashing import chance
from ai4fire.data.images import images_at_hand, in_threads
from ai4fire.errors import InputError
from ai4fire.task import Inputs, Item, ItemSet

from .comparators import Example
from .design import NOMINAL_GAPS, Target, choose_targets, gap_separation, other_camera_frames
from .frames import prepare_frame
from .names import Frame, frame_named
from .options import SmokeOptions
from .source import Library, open_library

# A camera that starts a minute late shortens only the clear frames' gaps, which alone gives 0.67.
MAX_GAP_SEPARATION = 0.7


def camera_frames(source: Path, options: SmokeOptions) -> ItemSet:
    library = open_library(source)
    frames = [frame for frame in library.frames if options.keeps(frame)]
    if library.frames and not frames:
        days = sorted(frame.sequence.day for frame in library.frames)
        raise InputError(
            f"{source}: its fires are from {days[0]} to {days[-1]}; `since`, `until` and `exclude` leave none."
        )
    targets, notes = choose_targets(frames, options.design)
    _check(source, targets, options.design, notes)
    items = describe(targets, options.design)
    shared = {"design": options.design, "width": options.width}
    _add_images(items, library, shared)
    examples = [
        Example(item.inputs["frame"], item.inputs["reference"], item.cluster, item.answer)
        for item in items
        if "reference" in item.inputs
    ]
    if len(frames) < len(library.frames):
        notes.append(f"`since`, `until` and `exclude` keep {len(frames):,} of {len(library.frames):,} frames.")
    if options.design == "first":
        notes.append("In the first design the time gap and the printed clock give the label away.")
    if not any("other_reference" in item.inputs for item in items):
        notes.append("There is no second camera, so the arm other_camera has no items.")
    return ItemSet(items, shared, library.notes + notes, training=examples)


def _check(source: Path, targets: list[Target], design: str, notes: list[str]) -> None:
    labels = {target.frame.smoke for target in targets if target.reference}
    if lacking := [name for name, label in (("smoke", True), ("clear", False)) if label not in labels]:
        advice = "A sequence needs frames from about 40 minutes before the plume to 25 minutes after it."
        raise InputError(" ".join([f"{source}: gives no {' and no '.join(lacking)} items.", advice, *notes]))
    if design == "matched" and (separation := gap_separation(targets)) > MAX_GAP_SEPARATION:
        cause = (
            f"{source}: the time gap to the reference frame predicts the label ({separation:.2f}; 0.5 is chance and "
            f"{MAX_GAP_SEPARATION} the limit), so a system could score without seeing smoke. Use fuller sequences."
        )
        raise InputError(" ".join([cause, *notes]))


def describe(targets: list[Target], design: str) -> list[Item]:
    """Items that name their frames but hold no images yet."""
    others = other_camera_frames(targets)
    items = []
    for target in targets:
        frame, sequence = target.frame, target.frame.sequence
        roles = {"frame": frame}
        arms: list[str] | None = ["bare"]
        if target.reference:
            roles["reference"], arms = target.reference, ["bare", "grounded"]
            if sequence in others:
                roles["other_reference"], arms = others[sequence], None
        meta = {
            "sequence": sequence.name,
            "fire_name": sequence.fire_name,
            "camera": sequence.camera,
            "date": sequence.day.isoformat(),
            "offset_seconds": frame.offset,
            "minutes_since_plume": 5 * round(frame.offset / 300),
            "rung": target.rung,
            "bucket": _bucket(frame),
            "paired": target.reference is not None,
            "gap_seconds": target.gap,
            "nominal_gap_seconds": NOMINAL_GAPS[target.rung] if design == "matched" else None,
            "files": {role: shown.file for role, shown in roles.items()},
        }
        items.append(Item(f"figlib-{sequence.name}-{frame.stem}", sequence.fire, {}, frame.smoke, meta, arms=arms))
    return items


def _bucket(frame: Frame) -> str:
    """The paper's slices. A second of jitter moves a frame between them, which `minutes_since_plume` is free of."""
    seconds = abs(frame.offset)
    span = "0 to 10 min" if seconds <= 600 else "10 to 25 min" if seconds <= 1500 else "25 min or more"
    return f"{'after' if frame.smoke else 'before'} {span}"


def _add_images(items: list[Item], library: Library, shared: Inputs) -> None:
    def prepare(file: str) -> dict[str, Any]:
        if not (frame := frame_named(file)):
            raise InputError(f"{file!r} is not the name of a FIgLib frame.")
        return prepare_frame(library.path(frame), shared["width"], masked=shared["design"] == "matched")

    prepared = in_threads(prepare, (file for item in items for file in item.meta["files"].values()))
    for item in items:
        checksums = item.meta.setdefault("sha256", {})
        for role, file in item.meta["files"].items():
            if checksums.setdefault(role, prepared[file]["sha256"]) != prepared[file]["sha256"]:
                raise InputError(f"{file}: differs from the frame that the items were built from.")
            item.inputs[role] = prepared[file]["image"]


def restore_frames(stored: ItemSet, _: Sequence[str], source: Callable[[], Path], __: SmokeOptions) -> None:
    if lacking := [item for item in stored.items if not (item.inputs and images_at_hand(item.inputs))]:
        _add_images(lacking, open_library(source()), stored.shared)


def matched_sample(items: list[Item], limit: int, seed: int) -> list[Item]:
    """A seeded sample that takes a clear and a smoke frame of one sequence and gap together, so gaps stay matched."""
    groups: dict[object, list[Item]] = {}
    for item in items:
        gap = item.meta["nominal_gap_seconds"]
        groups.setdefault((item.meta["sequence"], gap) if gap else item.id, []).append(item)
    drawn = sorted(groups, key=lambda key: chance(seed, key))
    kept = set([item.id for key in drawn for item in groups[key]][:limit])
    return [item for item in items if item.id in kept]
