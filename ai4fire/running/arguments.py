"""A manifest and its run folder, from a file or from a command's options."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ai4fire.errors import InputError
from ai4fire.running.manifest import Manifest, load_manifest

Source = Path | str | Mapping[str, Any]

_MODEL_KEYS = ("endpoint", "api_key_env", "concurrency", "params")
_TASK_KEYS = ("source", "items", "options", "arms")
_ANY_KEYS = ("repeats", "budget_usd", "seed")


def resolve(source: Source | None, out: Path | str | None, /, **keys: Any) -> tuple[Manifest, Path]:
    """The manifest, from a file or from keywords, and its run folder."""
    if unknown := keys.keys() - {"task", "model", "limit", *_MODEL_KEYS, *_TASK_KEYS, *_ANY_KEYS}:
        raise TypeError(f"unexpected keyword: {', '.join(unknown)}")
    given = {key: value for key, value in keys.items() if value not in (None, [], {}, ())}

    def entries(kind: str, shared: Sequence[str]) -> list[dict[str, Any]]:
        names = [given[kind]] if isinstance(given.get(kind), str) else given.get(kind, [])
        if not names and (stray := [key for key in shared if key in given]):
            raise InputError(f"--{stray[0].replace('_', '-')} needs --{kind}.")
        return [{kind: name} | {key: given[key] for key in shared if key in given} for name in names]

    if source is None:
        if "task" not in given:
            raise InputError("Name a manifest, or a task and a model: --task staffing --model anthropic/claude-opus-5.")
        source = {"tasks": entries("task", _TASK_KEYS), "models": entries("model", _MODEL_KEYS)}
    elif stray := [key for key in ("task", "model", *_MODEL_KEYS, *_TASK_KEYS) if key in given]:
        raise InputError(f"--{stray[0].replace('_', '-')} cannot go with a manifest. Set it in the manifest.")
    manifest = load_manifest(source, {key: given[key] for key in _ANY_KEYS if key in given}, given.get("limit"))
    name = "-".join(entry.task for entry in manifest.tasks) if isinstance(source, Mapping) else Path(source).stem
    return manifest, Path(out) if out else manifest.path(manifest.out) if manifest.out else Path("runs", name)
