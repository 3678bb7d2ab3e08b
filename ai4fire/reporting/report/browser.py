"""The item browser's data: compressed blocks that the page unpacks only when it needs them.

A task has an index, with a short line per attempt, and chunks that hold the transcripts of a few items each.
"""

import base64
import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from ai4fire.data.hashing import to_json
from ai4fire.reporting.report.frames import frames
from ai4fire.reporting.report.marking import Marker
from ai4fire.scoring.sheet import Entry, Sheet, read_attempt
from ai4fire.scoring.transcripts import turns
from ai4fire.store.reader import Run
from ai4fire.store.schema import Attempt

ATTEMPTS_PER_CHUNK = 500
PREVIEW = 160  # characters of a question


def blocks(run: Run, sheet: Sheet, number: int, *, previews: bool) -> Iterator[tuple[str, str]]:
    """(id, base64), one at a time, so that memory holds one chunk's transcripts."""
    by_item = _attempts(run, sheet)
    per_chunk = max(1, ATTEMPTS_PER_CHUNK * len(by_item) // max(1, sum(map(len, by_item))))
    for start in range(0, len(by_item), per_chunk):
        yield f"chunk-{number}-{start // per_chunk}", _packed(_chunk(run, sheet, by_item, start, per_chunk))
    places, small = frames(sheet, previews=previews)
    yield from small
    marker = Marker(sheet)
    answers = [*_answers(sheet, _emptying(by_item), marker)]
    index = {
        "perChunk": per_chunk,
        "frames": places,
        "rightBy": " and ".join(metric.name for metric in marker.shares),
        "errorBy": marker.loss and marker.loss.name,
        "entries": [(entry.system.name, entry.arm) for entry in sheet.entries],
        "items": [
            (item.id, item.answer, flagged, question[:PREVIEW] if isinstance(question, str) else "")
            for item, flagged in zip(sheet.items, sheet.flagged.tolist(), strict=True)
            for question in [item.inputs.get("question")]
        ],
        "answers": answers,
    }
    yield f"index-{number}", _packed(index)


def _packed(value: object) -> str:
    """Not orjson, which refuses what a model may well answer: a huge integer, or half a surrogate pair."""
    text = json.dumps(value, separators=(",", ":"), default=str).encode()
    return base64.b64encode(zlib.compress(text, 4)).decode()


def _attempts(run: Run, sheet: Sheet) -> list[list[tuple[int, Attempt]]]:
    """For each item, its attempts with the numbers of their entries."""
    rows = {item.id: row for row, item in enumerate(sheet.items)}
    entries = {(entry.system.name, entry.arm): number for number, entry in enumerate(sheet.entries)}
    by_item: list[list[tuple[int, Attempt]]] = [[] for _ in sheet.items]
    for attempt in run.attempts(sheet.record.name):
        if attempt.item_id in rows and (key := (attempt.system, attempt.arm)) in entries:
            by_item[rows[attempt.item_id]].append((entries[key], attempt))
    return by_item


def _emptying(by_item: list[list[tuple[int, Attempt]]]) -> Iterator[list[tuple[int, Attempt]]]:
    """The attempts are the largest thing held, so each item's make room for its lines of the index."""
    by_item.reverse()
    while by_item:
        yield by_item.pop()


def _answers(sheet: Sheet, by_item: Iterable[Sequence[tuple[int, Attempt]]], marker: Marker) -> Iterator[Sequence[Any]]:
    """(item, entry, repeat, status, value, right, error), in the order of the chunks' transcripts."""
    markings = [marker.mark(entry) for entry in sheet.entries]
    for row, attempts in enumerate(by_item):
        for number, group in groupby(attempts, lambda pair: pair[0]):
            own, (right, error) = [attempt for _, attempt in group], markings[number]
            marks = sheet.entries[number].marks[row]
            place = 0
            for attempt, (status, value) in zip(own, _parsed(sheet, sheet.entries[number], row, own), strict=True):
                judged = (None, None)
                if place < len(marks) and marks[place].status == status:
                    value, judged = marks[place].value, (right[place][row], error[place][row])
                    place += 1
                yield row, number, attempt.repeat, status, value, *judged


def _parsed(sheet: Sheet, entry: Entry, row: int, attempts: Sequence[Attempt]) -> list[tuple[str, Any]]:
    """The sheet has parsed every attempt that counts. A failed or dropped one is read here."""
    if len(entry.marks[row]) == len(attempts):
        return [mark[:2] for mark in entry.marks[row]]
    return [read_attempt(sheet.task, attempt, sheet.inputs(row), sheet.rules.protocol) for attempt in attempts]


def _chunk(
    run: Run, sheet: Sheet, by_item: Sequence[Sequence[tuple[int, Attempt]]], start: int, size: int
) -> dict[str, Any]:
    """Transcripts are lists of turn numbers, so a prompt that every model was sent is held once."""
    numbers: dict[tuple[str, str], int] = {}
    items = [
        {
            "about": {"cluster": item.cluster, "flags": item.flags, **item.meta},
            "inputs": None if any(attempt.calls for _, attempt in attempts) else item.inputs,
            "transcripts": [
                [numbers.setdefault(turn, len(numbers)) for turn in _turns(run, attempt)] for _, attempt in attempts
            ],
        }
        for item, attempts in zip(sheet.items[start : start + size], by_item[start : start + size], strict=True)
    ]
    return {"turns": [*numbers], "items": items}


def _turns(run: Run, attempt: Attempt) -> list[tuple[str, str]]:
    if attempt.calls:
        said = [(turn["role"], turn["text"]) for turn in turns(run.calls(attempt.calls))]
    else:
        facts = attempt.facts or {}
        said = [("tool call", to_json(call)) for call in (facts.get("released") or facts).get("tool_calls") or ()]
        said += [("assistant", attempt.text)] if attempt.text is not None else []
    return [*said, ("error", attempt.error)] if attempt.error else said
