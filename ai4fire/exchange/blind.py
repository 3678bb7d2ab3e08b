"""The test to hand to a vendor: what one arm shows, shuffled, under opaque ids, with an empty answer column."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ai4fire.data.disk import cache
from ai4fire.data.images import REFERENCE, image_path, image_references
from ai4fire.data.plugins import load_task
from ai4fire.errors import InputError, suggest
from ai4fire.exchange.files import Export, columns_of
from ai4fire.exchange.opaque import blind_id, opaque, own_key
from ai4fire.models.prompts import Prompter
from ai4fire.models.requests import text_of
from ai4fire.store.reader import Run
from ai4fire.store.schema import TaskRecord
from ai4fire.task import Inputs, Item, Prompt, Task

log = logging.getLogger("ai4fire")
OWN_COLUMNS = ("item_id", "answer", "prompt", "sample_data")
ITEMS_TRIED = 50


def items_of_arm(task: Task, items: Sequence[Item], arm: str) -> list[Item]:
    """What an outside system must answer. Like a comparator, a bare one answers every item."""
    if arm != "bare" and arm not in task.arms:
        raise InputError(f"{task.name} has no arm '{arm}'. {suggest(arm, task.arms)}")
    return [item for item in items if arm == "bare" or item.arms is None or arm in item.arms]


def blind_test(
    run: Run, label: str | None, out: Path, format: str, *, arm: str = "bare", own_images: bool = False
) -> Export:
    record = run.task(label)
    task = load_task(record.plugin, record.shared)
    items, key = items_of_arm(task, run.items(record.name), arm), own_key(run.folder)
    by_id = dict(sorted((blind_id(key, record, item), item) for item in items))  # the key shuffles them too
    shown = list(_shown(task, record, arm, list(by_id.values())))
    files = _image_files(task, record, shown, key, out, own_images)
    rows = [
        {"item_id": id, "answer": None} | _renamed(inputs, files) | ({"sample_data": True} if record.generated else {})
        for id, inputs in zip(by_id, shown, strict=True)
    ]
    _warn(task, record, list(by_id.values()), shown)
    images = {name: image_path(reference) for reference, name in files.items()}
    return Export(format, rows, columns_of(rows), images=images, replaces=False)


def _shown(task: Task, record: TaskRecord, arm: str, items: Sequence[Item]) -> Iterator[dict[str, Any]]:
    """Each item's prompt, and the inputs that go into it. The others, such as the grounding, could give the answer."""
    how = task.arms.get(arm)
    if not isinstance(how, Prompt):
        yield from (_columns(item.inputs, item.inputs) for item in items)
        return
    prompter = Prompter(task.prompts, record.shared)

    def text(inputs: Inputs) -> str | None:
        try:
            return "\n\n".join(map(text_of, prompter.messages(how, inputs)))
        except InputError, LookupError:
            return None

    asked = [item for item in items if item.arms is None or arm in item.arms]
    prompts = {item.id: text(item.inputs) for item in asked}
    if None in prompts.values():
        advice = "Asking a model, with `items:` and --out set to this run, restores them."
        raise InputError(f"{record.name}: the run lacks some of the inputs that arm '{arm}' shows. {advice}")
    unprompted = {name for item in items if item.id not in prompts for name in item.inputs}  # all that names such a row
    used = [
        name
        for name in dict.fromkeys(name for item in items for name in item.inputs)
        if name in unprompted
        or any(text(_without(item.inputs, name)) != prompts[item.id] for item in asked[:ITEMS_TRIED])
    ]
    for item in items:
        yield _columns(item.inputs, used) | {"prompt": prompts.get(item.id)}


def _without(inputs: Inputs, name: str) -> Inputs:
    return {other: value for other, value in inputs.items() if other != name}


def _columns(inputs: Inputs, names: Inputs | Sequence[str]) -> dict[str, Any]:
    return {f"input_{name}" if name in OWN_COLUMNS else name: inputs.get(name) for name in names}


def _image_files(
    task: Task, record: TaskRecord, shown: Sequence[Inputs], key: str, out: Path, own_images: bool
) -> dict[str, str]:
    """The file beside the test for each image, if the images may be passed on."""
    references = set(image_references(shown))
    if references and task.source.terms and not (task.source.shareable_images or record.generated or own_images):
        log.warning(
            "The test names %s images and holds none, since their terms forbid it. %s A system on this machine finds "
            "them in %s. If they are your own, add --own-images.",
            *(f"{len(references):,}", task.source.terms, cache("images")),
        )
        return {}
    if not all(image_path(reference).exists() for reference in references):
        raise InputError(f"{record.name}: its images are not in this machine's cache. Build again from the source.")
    folder = f"{out.stem}-images"
    return {each: f"{folder}/{opaque(key, each)}{image_path(each).suffix}" for each in references}


def _renamed(value: Any, files: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: _renamed(part, files) for name, part in value.items()}
    if isinstance(value, list):
        return [_renamed(part, files) for part in value]
    return REFERENCE.sub(lambda found: files.get(found[0], found[1]), value) if isinstance(value, str) else value


def _numbers(value: Any) -> Iterator[float]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _numbers(part)
    elif type(value) in (int, float):
        yield value


def _warn(task: Task, record: TaskRecord, items: Sequence[Item], shown: Sequence[Inputs]) -> None:
    """What opaque ids cannot hide."""
    holders: dict[tuple[str, float], set[str]] = {}
    forecasts = task.fallback and any(type(item.answer) in (int, float) and item.answer > 1 for item in items)
    for item, inputs in zip(items, shown, strict=True) if forecasts else ():
        for number in _numbers(inputs):
            holders.setdefault((item.cluster, number), set()).add(item.id)
    if holders and (told := sum(bool(holders.get((item.cluster, item.answer), set()) - {item.id}) for item in items)):
        log.warning(
            "%s of %s answers also appear among the inputs of another row of the same %s, such as a later day's. To "
            "rule that out, build the test with one item for each.",
            *(f"{told:,}", f"{len(items):,}", task.cluster_unit),
        )
    for finding in record.findings:
        if finding["severity"] == "hazard":
            log.warning("Audit hazard (%s): %s", finding["check"], finding["message"])
    if task.source.terms and not record.generated:
        log.info("A vendor can look up the answers to a public source. Pass on its terms: %s", task.source.terms)
