"""Which of a checkout's files make up which task of the run."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ai4fire.data.plugins import working_tasks
from ai4fire.errors import InputError, some
from ai4fire.exchange.release.published import Manifest
from ai4fire.exchange.release.responses import NAME, Responses, arm_of
from ai4fire.task import Paper, Task

log = logging.getLogger("ai4fire")
BASELINE = "baseline-"


@dataclass
class Part:
    """The responses to one set of items."""

    label: str
    task: Task
    paper: Paper
    folder: Path  # holds the items
    files: list[Responses]


def find_parts(given: Path) -> tuple[Manifest, list[Part]]:
    """`given` is a checkout, or one of its task folders."""
    papers = [(task, task.paper) for task in working_tasks() if task.paper]
    folders = [name for _, paper in papers for name in (paper.folder, *paper.reruns)]
    one_task = given.resolve().name in folders
    manifest = Manifest(given.resolve().parent if one_task else given)
    parts = [
        part
        for task, paper in papers
        for part in _parts(manifest, task, paper)
        if part.files and not (one_task and all(file.path.parent != given.resolve() for file in part.files))
    ]
    if not parts:
        raise InputError(f"{given}: is not the AI4Fire release. It has no responses in {some(folders, most=9)}.")
    return manifest, parts


def _parts(manifest: Manifest, task: Task, paper: Paper) -> Iterator[Part]:
    """A rerun is further arms where the task has such arms. Otherwise it has items of its own."""
    main = Part(task.name, task, paper, manifest.root / paper.folder, [*_files(manifest, task, paper.folder)])
    main.files += _repeats(manifest.root / "repeat", paper.folder.removeprefix("task-"), task, main.files)
    others = []
    for rerun in paper.reruns:
        suffix = rerun.removeprefix(paper.folder)
        if f"bare{suffix}" in task.arms:
            main.files += _files(manifest, task, rerun, suffix)
        else:
            others.append(
                Part(task.name + suffix, task, paper, manifest.root / rerun, [*_files(manifest, task, rerun)])
            )
    yield from (main, *others)


def _files(manifest: Manifest, task: Task, folder: str, suffix: str = "") -> Iterator[Responses]:
    taken: dict[tuple[str, str | None], Path] = {}
    for path in sorted((manifest.root / folder).glob("responses-*.jsonl")):
        if not (named := NAME.fullmatch(path.name)):
            log.warning("%s is left out: its name is not responses-<model>-<condition>.jsonl.", path)
        elif manifest.excludes(path):
            log.info("%s is left out, as it is from the paper's tables.", manifest.name(path))
        else:
            system = named["stem"]
            arm = None if system.startswith(BASELINE) else arm_of(task, named["condition"]) + suffix
            if taken.setdefault((system, arm), path) != path:
                raise InputError(f"{path}: holds the same system and arm as {taken[system, arm].name}. Move one away.")
            yield Responses(path, system, arm)


def _repeats(folder: Path, prefix: str, task: Task, files: list[Responses]) -> list[Responses]:
    """Further runs of a main file. They name their model in short, and one of each pair is the main run again."""
    repeats: list[Responses] = []
    for path in sorted(folder.glob(f"{prefix}-*.jsonl")) if files else ():
        if not (named := re.fullmatch(rf"{prefix}-(.+)-(bare|grounded|tool)-run\d+\.jsonl", path.name)):
            continue
        again = Responses(path, named[1], arm_of(task, named[2]))
        like = [file for file in files if file.arm == again.arm and again.system in file.system]
        like = [file for file in like if file.system == again.system] or like
        if len(like) > 1:
            like = [file for file in like if file.served_models & again.served_models]
        if len(like) != 1:
            log.warning("%s is left out: the checkout has no one main run of that model.", path)
            continue
        earlier = [*like, *(file for file in repeats if (file.system, file.arm) == (like[0].system, again.arm))]
        if all(file.rows != again.rows for file in earlier):
            again.system, again.repeat = like[0].system, len(earlier)
            repeats.append(again)
    return repeats
