"""The release's response files: what their names say, and each row as an attempt."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ai4fire.errors import InputError
from ai4fire.store.schema import Attempt
from ai4fire.task import Inputs, Paper, Task

MAX_FILE_BYTES = 2**28
USUAL_OUTPUT_CAP = 1536
CAP_SLACK = 16  # a provider stops up to this many tokens short of the cap
BULK = ("raw", "options", "analogue_ids")  # held once, by the attempt or the item
NAME = re.compile(r"responses-(?P<stem>.+)-(?P<condition>(?:bare|grounded|tool)(?:-\w+)?)\.jsonl")


@dataclass(eq=False)
class Responses:
    """One file: one system in one arm."""

    path: Path
    system: str
    arm: str | None  # None for a trained baseline
    repeat: int = 0

    @cached_property
    def lines(self) -> list[dict[str, Any]]:
        return list(_lines(self.path))

    @cached_property
    def rows(self) -> dict[str, dict[str, Any]]:
        """By item. A rerun appended its rows, so the last one stands."""
        return {row["item_id"]: row for row in self.lines}

    @property
    def served_models(self) -> set[str]:
        return {str(row["served_model"]) for row in self.lines if row.get("served_model")}

    def attempts(self, label: str, paper: Paper) -> Iterator[Attempt]:
        for item_id, row in self.rows.items():
            where = (label, self.system, self.arm, item_id, self.repeat)
            facts = {"released": {name: value for name, value in row.items() if name not in BULK}}
            if row.get("error") or row.get("failure") == "error":
                yield Attempt(*where, error=str(row.get("error") or "the call failed"), facts=facts)
                continue
            try:
                value, cut_off = paper.value(row), _cut_off(row)
            except (AttributeError, TypeError, ValueError) as error:
                raise InputError(f"{self.path}: {item_id} is not in the release's layout ({error!r}).") from None
            yield Attempt(*where, str(row.get("raw") or ""), value, cut_off, facts=facts)


def arm_of(task: Task, condition: str) -> str:
    """Our name for `tool-p1` and the like."""
    first, _, variant = condition.partition("-")
    first = "grounded" if first == "tool" else first
    if variant in task.arms and task.arms[variant].versus == first:
        return variant
    return f"{first}-{variant}" if variant else first


def _cut_off(row: Inputs) -> bool:
    """The gateway gave no finish reason, so there the token count tells, unless it is a sum over tool turns."""
    usage = row.get("usage") or {}
    if usage.get("stop_reason"):
        return usage["stop_reason"] in ("max_tokens", "length")
    spent, cap = usage.get("completion_tokens") or 0, usage.get("max_out") or USUAL_OUTPUT_CAP
    return not row.get("tool_calls") and bool(cap - CAP_SLACK <= spent <= cap)


def _whole_number(digits: str) -> int | float:
    """A reply that loops on zeros gave a prediction too long for any integer type."""
    return int(digits) if len(digits) < 19 else float(digits)


_DECODER = json.JSONDecoder(parse_int=_whole_number)  # unlike orjson, it takes the release's `-Infinity`
_SURROGATE = re.compile(r"\\ud[89a-f]", re.I)


def _lines(path: Path) -> Iterator[dict[str, Any]]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: is larger than {MAX_FILE_BYTES >> 20} MB, the limit for a file of responses.")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                row = _DECODER.decode(line)
                if _SURROGATE.search(line):  # half an emoji cannot be stored
                    row = json.loads(json.dumps(row, ensure_ascii=False).encode(errors="replace"))
            except ValueError, RecursionError:
                row = None
            if not isinstance(row, dict) or not isinstance(row.get("item_id"), str):
                raise InputError(f"{path}, line {number}: is not a JSON object with an item_id. Is the file whole?")
            yield row
