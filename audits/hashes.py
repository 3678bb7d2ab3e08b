"""Whether a run still holds what it recorded: its items, its requests, its images and the text of its replies."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import orjson

from ai4fire.auditing.contract import Check, Data, Finding
from ai4fire.data.disk import sha256
from ai4fire.data.hashing import digest
from ai4fire.data.images import image_path, image_references
from ai4fire.errors import some

if TYPE_CHECKING:
    from ai4fire.store.reader import Run

ADVICE = "The run was edited or damaged after it was written. Restore it from a copy, or run it again."


def find(data: Data) -> Iterator[Finding]:
    from ai4fire.store.writer import items_digest

    if not (run := data.run):
        return
    if (verdict := run.db.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
        yield Finding("hazard", None, f"The run's file is damaged: {verdict[:200]}", ADVICE, detail="file")
        return
    requests = {stored: _digest(body) == stored for stored, body in run.db.execute("SELECT hash, body FROM requests")}
    altered = [stored for stored, intact in requests.items() if not intact]
    yield from _hazard(None, "requests", altered, "stored requests do not match their hashes")
    counts = {"requests": len(requests), "items": 0, "images": 0, "replies": 0}
    for name, record in run.tasks().items():
        items = run.items(name)
        if (found := items_digest(items)) != record.items_sha256:
            message = f"The {len(items):,} items of {name} do not match their recorded hash."
            yield Finding(
                "hazard", name, message, ADVICE, {"recorded": record.items_sha256, "found": found}, detail="items"
            )
        images = {image for item in items for image in image_references(item.inputs) if image_path(image).exists()}
        wrong = {image for image in images if sha256(image_path(image)) not in image}
        showing = [item.id for item in items if wrong and wrong.intersection(image_references(item.inputs))]
        yield from _hazard(name, "images", showing, "items have a cached image that does not match its hash")
        compared, differing = _against_calls(run, name)
        yield from _hazard(name, "replies", differing, "answers differ from their recorded call, or have lost it")
        for part, count in (("items", len(items)), ("images", len(images)), ("replies", compared)):
            counts[part] += count
    checked = ", ".join(f"{count:,} {part}" for part, count in counts.items())
    yield Finding("note", None, f"Checked against their hashes or calls: {checked}.", "Nothing.", counts)


def _digest(body: str) -> str | None:
    try:
        return digest(orjson.loads(body))
    except orjson.JSONDecodeError:
        return None


def _against_calls(run: Run, task: str) -> tuple[int, list[str]]:
    compared, differing = 0, []
    whole = {key for (key,) in run.db.execute("SELECT key FROM calls JOIN requests ON hash = request")}
    for attempt in run.attempts(task):
        if attempt.calls and not attempt.error:
            compared += 1
            last = run.reply(attempt.calls[-1]) if whole.issuperset(attempt.calls) else None
            if last is None or last["text"] != attempt.text:
                differing.append(f"{attempt.system}:{attempt.arm}:{attempt.item_id}")
    return compared, differing


def _hazard(task: str | None, detail: str, ids: Sequence[str], problem: str) -> Iterator[Finding]:
    if ids:
        message = f"{f'In {task}, ' if task else ''}{len(ids):,} {problem}: {some(ids, 2)}."
        yield Finding("hazard", task, message, ADVICE, {"count": len(ids)}, ids=ids, detail=detail)


check = Check(find, always=["run"])
