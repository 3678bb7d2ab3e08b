"""The arms that a manifest's task entry asks, with the user's own templates in place."""

from dataclasses import replace

from ai4fire.data.plugins import base_arm
from ai4fire.errors import suggest
from ai4fire.running.manifest import DEFAULT_ARMS, Manifest, TaskEntry
from ai4fire.task import Arm, Prompt, Task

MAX_TEMPLATE_BYTES = 2**20


def chosen_arms(manifest: Manifest, entry: TaskEntry, task: Task) -> dict[str, Arm]:
    arms = dict(task.arms) | {name: _own_arm(manifest, entry, task, name) for name in entry.templates}
    if entry.arms is None:
        usual = [name for name in DEFAULT_ARMS if name in arms] or list(arms)[:1]
        return {name: arms[name] for name in (*usual, *entry.templates)}
    chosen = {}
    for index, written in enumerate(entry.arms):
        name = written if written in arms else written.lower()
        if name == "all":
            return arms
        if name not in arms:
            raise manifest.fault(entry, ("arms", index), f"{entry.label} has no arm '{written}'. {suggest(name, arms)}")
        chosen[name] = arms[name]
    return chosen


def _own_arm(manifest: Manifest, entry: TaskEntry, task: Task, name: str) -> Prompt:
    where, path = ("templates", name), manifest.path(entry.templates[name])
    base = task.arms.get(base_arm(task, name) or "")
    if not isinstance(base, Prompt):
        single = [each for each, arm in task.arms.items() if isinstance(arm, Prompt)]
        cause = f"must name an arm of one prompt, or a variant of one such as bare-mine. {suggest(name, single)}"
        raise manifest.fault(entry, where, cause)
    if not path.is_file() or path.stat().st_size > MAX_TEMPLATE_BYTES:
        raise manifest.fault(entry, where, f"{path} is not a file of at most {MAX_TEMPLATE_BYTES >> 20} MB")
    try:
        return replace(base, template=path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise manifest.fault(entry, where, f"{path} is not UTF-8 text. Save it as UTF-8") from None
