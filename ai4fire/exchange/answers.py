"""A run's answers for export: a row per attempt, streamed."""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from ai4fire.exchange.files import Columns, column_type
from ai4fire.scoring.sheet import Protocol
from ai4fire.scoring.transcripts import answer_rows
from ai4fire.store.reader import Run
from ai4fire.store.schema import Attempt

_USE = {"served_model": str, "prompt_tokens": int, "completion_tokens": int, "cost_usd": float}
_BILL = "SELECT served_model, json_extract(reply, '$.usage'), cost_usd FROM calls WHERE key = ?"


def answer_columns(run: Run, tasks: Sequence[str]) -> Columns:
    """Answers keep their type where the tasks share one. A probability is the answer to a label of 0 or 1."""
    kind = column_type(item.answer for task in tasks for item in run.items(task))
    kind = float if kind is int else kind
    named = dict.fromkeys(("task", "system", "arm", "item_id"), str) | {"repeat": int, "status": str}
    said = {"answer": kind, "raw": str, "reference": kind, "cluster": str, "error": str, "kind": str}
    return {**named, **said, "sample_data": bool, "published_answer": kind, "cut_off": bool, **_USE}


def answers(run: Run, tasks: Sequence[str], protocol: Protocol) -> Iterator[dict[str, Any]]:
    for task in tasks:
        for row, attempt in answer_rows(run, task, protocol=protocol):
            published = attempt.value if row["kind"] == "imported" and attempt.value != "abstained" else None
            row["published_answer"], row["cut_off"] = published, attempt.cut_off
            row.update(zip(_USE, _use(run, attempt), strict=True))
            yield row


def _use(run: Run, attempt: Attempt) -> tuple[Any, ...]:
    """Summed over the attempt's calls. What any call left unknown is unknown, never 0."""
    if released := (attempt.facts or {}).get("released"):
        bills = [(released.get("served_model"), released.get("usage") or {}, None)]
    else:
        found = (run.db.execute(_BILL, [key]).fetchone() for key in attempt.calls)
        bills = [(model, orjson.loads(usage or "{}"), cost) for model, usage, cost in found]
    if not bills:
        return (None,) * len(_USE)
    amounts = [(usage.get("prompt_tokens"), usage.get("completion_tokens"), cost) for _, usage, cost in bills]
    return bills[-1][0], *(None if None in each else sum(each) for each in zip(*amounts, strict=True))
