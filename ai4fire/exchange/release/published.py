"""What the release says of itself: its manifest of files, and its scores. `audit run` checks both."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ai4fire.data.disk import sha256
from ai4fire.errors import InputError
from ai4fire.exchange.release.responses import Responses, arm_of
from ai4fire.task import Inputs, Task

MANIFEST = "manifest-v1.json"
EXCLUDED = "excluded_from_reported"
# The release's names that are not ours.
METRICS = {
    "mae_norm": "normalized_mae",
    "within_25pct": "within_25_percent",
    "mae_norm_on_moving_days": "normalized_mae_moving_days",
    "beats_persistence_share": "beats_persistence",
    "f1_fire": "f1",
    "positive_rate_called": "call_rate",
    "recall_on_smoke": "recall",
    "median_detection_offset_seconds": "detection_seconds",
    "mean_tool_calls": "calls_per_item",
}


def _json(path: Path, kind: type) -> Any:
    try:
        found = json.loads(path.read_bytes()) if path.is_file() else kind()
    except ValueError, RecursionError:
        found = None
    if not isinstance(found, kind):
        raise InputError(f"{path}: is not the release's JSON. Restore the file, or move it away.")
    return found


def _entries(section: Any) -> Iterator[tuple[str, Inputs]]:
    if isinstance(section, dict) and "path" in section:
        yield str(section["path"]).replace("\\", "/"), section
    elif isinstance(section, dict | list):
        for part in section.values() if isinstance(section, dict) else section:
            yield from _entries(part)


class Manifest:
    """A checkout without one has an empty manifest."""

    def __init__(self, root: Path) -> None:
        self.root = root
        sections = _json(root / MANIFEST, dict)
        self._excluded = dict(_entries(sections.pop(EXCLUDED, [])))
        self._listed = dict(_entries(sections))

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def excludes(self, path: Path) -> bool:
        """Probes and superseded runs, which the paper's tables leave out too."""
        name = self.name(path)
        return name.endswith("-1024px.jsonl") or (name in self._excluded and name not in self._listed)

    def describe(self, file: Responses) -> dict[str, Any]:
        listed = self._listed.get(self.name(file.path), {})
        found = {"path": self.name(file.path), "sha256": sha256(file.path), "rows": len(file.lines)}
        return found | {"manifest_sha256": listed.get("sha256"), "manifest_rows": listed.get("row_count")}


def published_scores(folder: Path, task: Task, files: Sequence[Responses]) -> Iterator[dict[str, Any]]:
    """The folder's `scores.json` under our names, for the files imported from it."""
    ours = {metric.name for metric in task.metrics}
    imported = {(file.system, file.arm): file for file in files if file.path.parent == folder}
    for entry in filter(lambda entry: isinstance(entry, dict), _json(folder / "scores.json", list)):
        model, _, condition = str(entry.get("run")).rpartition("/")
        system = re.sub(r"[^A-Za-z0-9._-]", "_", model)
        if not (file := imported.get((system, arm_of(task, condition))) or imported.get((system, None))):
            continue
        for name, value in entry.items():
            metric = METRICS.get(name, name)
            if file.arm == "bare" and f"{metric}_all_frames" in ours:  # the release counts its unpaired frames in
                metric += "_all_frames"
            if metric in ours and isinstance(value, int | float):
                where = {"system": system, "arm": file.arm, "metric": metric}
                yield where | {"value": value, "file": f"{folder.name}/scores.json"}
