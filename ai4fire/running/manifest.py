"""The manifest: which models to ask which tasks."""

from collections import Counter
from collections.abc import Mapping
from itertools import starmap
from pathlib import Path
from typing import Any

from pydantic import Field, PrivateAttr, field_validator

from ai4fire.data.plugins import load_task, task_names
from ai4fire.errors import InputError, suggest
from ai4fire.models.settings import CAP_NAMES, KEEP_KEYS_OUT, Model
from ai4fire.running.located import Places, Where, plain_key, read_yaml, yaml_value
from ai4fire.task import Options

SAMPLE = "sample"
DEFAULT_ARMS = ("bare", "grounded")
USUAL_PARAMS = ("temperature", "top_p", "reasoning_effort", *CAP_NAMES)
# What other tools take beside a model's name.
MISPLACED = {
    "api_key": KEEP_KEYS_OUT,
    **dict.fromkeys(USUAL_PARAMS, "goes under `params`"),
    **dict.fromkeys(("api_base", "base_url", "url"), "is not a known key. Did you mean 'endpoint'?"),
}


class TaskEntry(Options):
    task: str
    name: str | None = Field(None, min_length=1)
    source: str | None = None
    items: str | None = None
    options: dict[str, Any] = Field({})
    arms: list[str] | None = Field(None, min_length=1)
    templates: dict[str, str] = Field({})
    limit: int | None = Field(None, ge=1)

    @field_validator("limit", mode="before")
    @classmethod
    def _no_point(cls, limit: object) -> object:
        if isinstance(limit, float):  # 1.000 may mean a thousand
            raise ValueError("must be a whole number, with no point")
        return limit

    @property
    def label(self) -> str:
        return self.name or self.task


class Manifest(Options):
    models: list[Model] = Field([])
    tasks: list[TaskEntry] = Field(min_length=1)
    repeats: int = Field(1, ge=1, le=100)
    budget_usd: float | None = Field(None, ge=0)
    seed: int = Field(0, ge=0)
    out: str | None = None

    _folder: Path = PrivateAttr()
    _places: Places = PrivateAttr()

    def path(self, name: str) -> Path:
        """Paths are relative to the manifest, and either slash works on any system."""
        return self._folder / Path(name.replace("\\", "/")).expanduser()

    def generated(self, entry: TaskEntry) -> bool:
        return entry.source == SAMPLE and not self.path(SAMPLE).exists()

    def fault(self, entry: TaskEntry, key: Where, cause: str) -> InputError:
        return self._places.fault(("tasks", self.tasks.index(entry), *key), cause)


def load_manifest(
    source: Path | str | Mapping[str, Any], overrides: Mapping[str, Any] | None = None, limit: int | None = None
) -> Manifest:
    """From a YAML file, or from the same structure in Python."""
    if isinstance(source, Mapping):
        raw, places, folder = dict(source), Places("The arguments"), Path()
    else:
        (raw, places), folder = read_yaml(Path(source)), Path(source).parent
    if not isinstance(raw, dict):
        raise places.fault((), "should be lines of `key: value`, with a list under `tasks`")
    raw = _tidy(raw, (), places) | dict(overrides or {})
    for section, key in (("models", "model"), ("tasks", "task")):
        entries = raw.get(section, [])
        entries = enumerate(entries if isinstance(entries, list | tuple) else [entries])
        raw[section] = [_entry(entry, key, (section, index), places) for index, entry in entries]
    if limit is not None:
        raw["tasks"] = [entry | {"limit": limit} if isinstance(entry, dict) else entry for entry in raw["tasks"]]
    if not raw["tasks"]:
        raise places.fault(("tasks",), f"name at least one task. {suggest('', task_names())}")
    with places.validating(Manifest):
        manifest = Manifest.model_validate(raw)
    manifest._folder, manifest._places = folder, places
    _check(manifest, places)
    return manifest


def _tidy(mapping: Mapping[str, Any], where: Where, places: Places) -> dict[str, Any]:
    """Keys in any letter case; a key with nothing after it is left out."""
    if twice := [key for key, count in Counter(map(plain_key, mapping)).items() if count > 1]:
        raise places.fault((*where, twice[0]), "is given twice")
    return {plain_key(key): value for key, value in mapping.items() if value is not None}


def _entry(entry: object, key: str, where: Where, places: Places) -> object:
    if not isinstance(entry, Mapping):
        return {key: entry} if isinstance(entry, str) else entry
    tidy: dict[str, Any] = {
        name: str(value) if isinstance(value, Path) else value for name, value in _tidy(entry, where, places).items()
    }
    if key == "model" and (misplaced := [name for name in tidy if name in MISPLACED]):
        raise places.fault((*where, misplaced[0]), MISPLACED[misplaced[0]])
    if isinstance(tidy.get("params"), Mapping):
        tidy["params"] = dict(starmap(_parameter, tidy["params"].items()))
    for section in ("options", "price"):
        if isinstance(tidy.get(section), Mapping):
            tidy[section] = {plain_key(name): value for name, value in tidy[section].items()}
    if isinstance(tidy.get("arms"), str):
        tidy["arms"] = tidy["arms"].replace(",", " ").split()
    if isinstance(tidy.get("task"), str) and tidy["task"] not in task_names():
        tidy["task"] = tidy["task"].lower()
    return tidy


def _parameter(name: str, value: object) -> tuple[str, object]:
    """The usual ones in any spelling, and their numbers in quotes too. A provider's own stay as written."""
    if plain_key(name) not in USUAL_PARAMS:
        return name, value
    quoted = isinstance(value, str) and value.replace(".", "", 1).isdecimal()
    return plain_key(name), yaml_value(str(value), name) if quoted else value


def _check(manifest: Manifest, places: Places) -> None:
    named = {"models": [model.system for model in manifest.models], "tasks": [entry.label for entry in manifest.tasks]}
    for section, names in named.items():
        for index, name in enumerate(names):
            if name in names[:index]:
                raise places.fault((section, index), f"'{name}' is listed twice. Give each entry its own `name`")
    for index, entry in enumerate(manifest.tasks):
        if entry.task not in task_names():
            cause = f"no task named '{entry.task}' is installed. {suggest(entry.task, task_names())}"
            raise manifest.fault(entry, ("task",), cause)
        for key, path in (("source", None if manifest.generated(entry) else entry.source), ("items", entry.items)):
            if path and not manifest.path(path).exists():  # found now, not after another task's download
                raise manifest.fault(entry, (key,), f"{manifest.path(path)} does not exist")
        if entry.items and entry.options:
            raise manifest.fault(
                entry, ("options",), "cannot change `items` that are already built. Remove one of them"
            )
        if not entry.items:
            options = load_task(entry.task).options
            with places.validating(options, ("tasks", index, "options")):
                options.model_validate(entry.options)
