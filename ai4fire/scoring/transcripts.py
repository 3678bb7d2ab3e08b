"""Attempts with all that is known of them, for reading and for export."""

from collections.abc import Iterator, Sequence
from typing import Any

from ai4fire.data.plugins import load_task
from ai4fire.models.requests import text_of
from ai4fire.scoring.sheet import Protocol, read_attempt
from ai4fire.store.reader import Run
from ai4fire.store.schema import Attempt, Call


def answer_rows(
    run: Run, task: str, item_id: str | None = None, protocol: Protocol = "default"
) -> Iterator[tuple[dict[str, Any], Attempt]]:
    """A row per attempt, parsed afresh from its raw text."""
    record, systems = run.task(task), run.systems(task)
    plugin, items = load_task(record.plugin, record.shared), {item.id: item for item in run.items(task)}
    for attempt in run.attempts(task):
        if item_id in (None, attempt.item_id):
            item = items[attempt.item_id]
            status, value = read_attempt(plugin, attempt, {**record.shared, **item.inputs}, protocol)
            row: dict[str, Any] = {"task": task, "system": attempt.system, "arm": attempt.arm, "item_id": item.id}
            row |= {"repeat": attempt.repeat, "status": status, "answer": value, "raw": attempt.text}
            row |= {"reference": item.answer, "cluster": item.cluster, "error": attempt.error}
            yield row | {"kind": systems[attempt.system].kind, "sample_data": record.generated}, attempt


def turns(calls: Sequence[Call]) -> list[dict[str, str]]:
    """The calls as one conversation of `role` and `text`. A tool loop resends its history, which is shown once."""
    shown: list[dict[str, str]] = []
    before: list[Any] = []
    for call in calls:
        messages = call.request["messages"]
        users = [message for message in messages if message["role"] == "user"]
        if users[:1] == before[:1]:
            last_reply = max(
                (n for n, message in enumerate(messages) if message["role"] == "assistant"), default=len(messages)
            )
            new = [{"role": "tool", "text": text_of(message)} for message in messages[last_reply + 1 :]]
        else:
            new = [{"role": message["role"], "text": text_of(message)} for message in messages]
        asked = [call.get("function") or {} for call in call.reply["tool_calls"]]
        new += [{"role": "reasoning", "text": call.reply["reasoning"]}] * bool(call.reply["reasoning"])
        new += [{"role": "assistant", "text": call.reply["text"]}] * bool(call.reply["text"] or not asked)
        shown += new + [{"role": "tool call", "text": f"{each.get('name')} {each.get('arguments')}"} for each in asked]
        before = users
    return shown
