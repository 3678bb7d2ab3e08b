"""One system from several runs, which must agree on what it is."""

from collections.abc import Sequence
from dataclasses import replace

from ai4fire.errors import InputError, some
from ai4fire.scoring.cautions import ASKED_HERE
from ai4fire.store.reader import Run
from ai4fire.store.schema import System

Holder = tuple[Run, System]


def joined_system(holders: Sequence[Holder], base: Run) -> tuple[System, list[Run]]:
    """The system, and the runs whose attempts are its answers. `base` is the run that gave the items."""
    if all(system.kind == "comparator" and "about" in system.settings for _, system in holders):
        # A task's own comparator is one fit, which another machine may round differently.
        run, system = max(holders, key=lambda holder: (_answered(*holder), holder[0] is base))
        return system, [run]
    # What is marked as built goes at the next build, so the mark stays only if every run has it.
    first_run, first = min(holders, key=lambda holder: "built" in holder[1].settings)
    for run, system in holders:
        if cause := _difference((first_run, first), (run, system)):
            both = f"{first_run.folder} and {run.folder}: '{first.name}' in {first.task}"
            raise InputError(f"{both} differs in {cause}. One name must stand for one system: give one another `name`.")
    systems = [first, *(system for _, system in holders)]
    learned = {name: value for system in reversed(systems) for name, value in system.learned.items()}
    notes = dict.fromkeys(note for system in systems for note in system.notes)
    for fact, how in (("served", "served by more than one model"), ("addresses", "asked at more than one address")):
        if seen := list(dict.fromkeys(value for system in systems for value in system.learned.get(fact, ()))):
            learned[fact], notes = seen, {note: None for note in notes if not note.startswith(f"was {how}")}
        if len(seen) > 1:
            notes[f"was {how}: {', '.join(seen)}"] = None
    return replace(first, learned=learned, notes=list(notes)), [run for run, _ in holders]


def _answered(run: Run, system: System) -> int:
    query = "SELECT count(*) FROM attempts WHERE task = ? AND system = ? AND error IS NULL"
    return int(run.db.execute(query, [system.task, system.name]).fetchone()[0])


def _difference(one: Holder, other: Holder) -> str | None:
    (_, first), (_, second) = one, other
    if first.kind != second.kind:
        return f"kind ({first.kind}, {second.kind})"
    if first.kind not in ASKED_HERE:
        return None  # it has no settings; its answers are compared
    if first.identity != second.identity:
        settings = [name for name in ("model", "params") if first.settings.get(name) != second.settings.get(name)]
        return f"its settings: {some(settings or ['endpoint'])}"
    sent = [system.learned.get("params", system.settings.get("params")) for system in (first, second)]
    return "the parameters that it accepted" if sent[0] != sent[1] and _answered(*one) and _answered(*other) else None
