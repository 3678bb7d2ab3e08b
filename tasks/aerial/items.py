"""From questions and frames to items, and back to the frames when a stored item lacks them."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from ai4fire.data.images import images_at_hand, in_threads
from ai4fire.errors import InputError, some
from ai4fire.task import Item, ItemSet

from .comparators import held_out_majorities, key_of
from .frames import Frames
from .labels import closed_form_answer, doubts, label_source
from .options import AerialOptions
from .questions import Question, evenly_spaced, read_questions
from .source import files_in, question_files


def frame_questions(source: Path, options: AerialOptions) -> ItemSet:
    with files_in(source) as files:
        frames = Frames(source, files)
        questions, notes = read_questions(question_files(files, options))
        stated = {question.frame: question.temperatures for question in questions}
        absent = {frame for frame, temperatures in stated.items() if not frames.holds(temperatures)}
        if len(absent) == len(stated):
            raise InputError(f"{source}: no TIFF has the temperatures of any of the questions' {len(stated):,} frames.")
        pool = [question for question in questions if question.frame not in absent]
        chosen = evenly_spaced(pool, options.per_type)
        items = [describe(question) for question in chosen]
        _add_frames(items, frames)
    if absent:
        notes.append(
            f"{len(absent):,} of the questions' {len(stated):,} frames are not in the source "
            f"({some(sorted(absent), 2)}): the items are drawn from the rest."
        )
    if 2 * len(chosen) > len(pool):
        notes.append(
            "Few questions are left unscored, so `majority` votes on the other scored ones too, "
            "and comes out too low where two answers are nearly as common."
        )
    majorities = held_out_majorities(pool, chosen)
    training = {key_of(item.inputs): majorities[item.id] for item in items}
    return ItemSet(items, notes=notes + item_notes(items), training=training)


def describe(question: Question) -> Item:
    """An item that holds no pictures yet."""
    inputs = {
        "question_type": question.type,
        "question": question.text,
        "options": question.options,
        "temperatures": question.temperatures,
    }
    rule_answer = closed_form_answer(question.type, question.temperatures)
    meta = {
        "frame": question.frame,
        "unit": question.frame.rpartition("/")[0],
        "question_type": question.type,
        "category": question.category,
        "label_source": label_source(question.type),
        "closed_form": "rest" if rule_answer is None else "closed-form",
        "question_group": question.type if rule_answer is None else "closed-form",
        "rule_answer": rule_answer,
        "source_applicability": question.applicability,
    }
    flags = doubts(question.type, question.answer, question.temperatures)
    # Types differ far more than frames do, and neighbouring frames are near copies: the type is the cluster.
    return Item(question.id, question.type, inputs, question.answer, meta, flags)


def item_notes(items: list[Item]) -> list[str]:
    flags = Counter(flag for item in items for flag in item.flags)
    reasons = {
        "clipped": "whose label rests on a peak temperature clipped at the camera's ceiling",
        "conflict": "whose label says that nothing burns although the frame reaches 200 °C",
    }
    guess = fmean(1 / len(item.inputs["options"]) for item in items)
    return [f"Items flagged `{flag}`, {reasons[flag]}: {count:,}." for flag, count in sorted(flags.items())] + [
        f"A uniform guess would score {guess:.3f}."
    ]


def _add_frames(items: list[Item], frames: Frames) -> None:
    stated = {item.meta["frame"]: item.inputs["temperatures"] for item in items}
    prepared = in_threads(lambda frame: frames.prepare(frame, stated[frame]), stated)
    for item in items:
        item.inputs |= prepared[item.meta["frame"]]


def restore_frames(stored: ItemSet, _: Sequence[str], source: Callable[[], Path], __: AerialOptions) -> None:
    if lacking := [item for item in stored.items if not ("rgb" in item.inputs and images_at_hand(item.inputs))]:
        path = source()
        with files_in(path) as files:
            _add_frames(lacking, Frames(path, files))
