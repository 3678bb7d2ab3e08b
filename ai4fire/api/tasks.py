"""`tasks`, `fetch` and `build`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ai4fire.api.frames import TableOrPath, as_file, frame
from ai4fire.data.plugins import load_task, working_tasks
from ai4fire.errors import InputError
from ai4fire.task import Task

if TYPE_CHECKING:
    import pandas as pd


def list_tasks(task: str | None = None) -> "pd.DataFrame":
    """The installed tasks with their arms, options, metrics and sources. For one task, also an example prompt."""
    return frame(descriptions(task))


def fetch(task: str | Sequence[str], *, options: Mapping[str, Any] | None = None) -> "pd.DataFrame":
    """Download each task's public source into the cache. Returns `task` and `path`."""
    return frame(fetched([task] if isinstance(task, str) else task, options or {}))


def build(
    task: str,
    source: TableOrPath | None = None,
    out: Path | str | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    limit: int | None = None,
    seed: int | None = None,
) -> "pd.DataFrame":
    """Freeze an item set, with its hashes and the comparators' answers, for a manifest's `items`. Returns the items."""
    about, items = built(task, as_file(source), out, options=options, limit=limit, seed=seed)
    return frame(items, **about)


def descriptions(name: str | None) -> list[dict[str, Any]]:
    if name:
        return [_describe(task := load_task(name)) | {"example": _example(task)}]
    return [_describe(task) for task in working_tasks()]


def _describe(task: Task) -> dict[str, Any]:
    defaults = task.options.model_construct().model_dump(mode="json", warnings=False)
    options = task.options.model_fields.items()
    return {
        "task": task.name,
        "question": task.question,
        "version": task.version,
        "arms": {name: arm.about for name, arm in task.arms.items()},
        "options": {name: {"default": defaults.get(name), "about": field.description or ""} for name, field in options},
        "metrics": {metric.name: metric.about for metric in task.metrics},
        "comparators": {comparator.name: comparator.about for comparator in task.comparators},
        "cluster": task.cluster_unit,
        "source": task.source.title,
        "terms": task.source.terms,
        "downloadable": bool(task.source.fetch),
        "how": task.source.how,
    }


def _example(task: Task) -> str | None:
    """The last default arm's prompt for an item of the generated sample."""
    from ai4fire.running.building import build_entry
    from ai4fire.running.manifest import SAMPLE, load_manifest
    from ai4fire.running.questions import Script

    if not task.sample:
        return None
    manifest = load_manifest({"tasks": [{"task": task.name, "source": SAMPLE}]})
    script = Script(build_entry(manifest, manifest.tasks[0], None, comparators=False))
    arm = list(script.built.arms)[-1]
    return script.text(next(item for item in script.built.items if script.asks(item, arm)), arm)


def fetched(names: Sequence[str], options: Mapping[str, Any]) -> list[dict[str, str]]:
    from ai4fire.running.manifest import load_manifest

    entries = load_manifest({"tasks": [{"task": name, "options": options} for name in names]}).tasks
    downloads = []
    for entry in entries:
        task = load_task(entry.task)
        if not task.source.fetch:
            raise InputError(f"The task {task.name} has nothing to download. {task.source.how}")
        downloads.append((task, task.source.fetch, task.options.model_validate(entry.options)))
    return [
        {"task": task.name, "path": str(get(chosen)), "terms": task.source.terms} for task, get, chosen in downloads
    ]


def built(
    task: str, source: Path | str | None, out: Path | str | None, **keys: Any
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    from ai4fire.api.running import ask, resolve
    from ai4fire.store.reader import Run

    manifest, folder = resolve(None, out or Path("runs", f"{task}-items"), task=task, source=source, **keys)
    ask(manifest, folder)
    with Run(folder) as run:
        record, items = run.task(manifest.tasks[0].label), run.items(manifest.tasks[0].label)
    about = {
        "task": record.name,
        "run": str(folder),
        "items": len(items),
        "clusters": len({each.cluster for each in items}),
    }
    about |= {"items_hash": record.items_sha256, "source": record.source, "sample_data": record.generated}
    rows = [
        {"item_id": each.id, "cluster": each.cluster, "answer": each.answer, "inputs": each.inputs, "meta": each.meta}
        | {"flags": each.flags}
        for each in items
    ]
    return about | {"notes": record.notes, "findings": record.findings}, rows
