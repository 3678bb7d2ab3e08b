"""Findings that the user knows of. They are still shown, but fail no audit."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from ai4fire.data.disk import replacing
from ai4fire.errors import InputError, suggest

log = logging.getLogger("ai4fire")


class Accepted(BaseModel, extra="allow"):
    subject: str
    key: str
    severity: str  # an accepted warning that grows into a hazard needs a new look
    message: str = ""


_FILE = TypeAdapter(list[Accepted])


def mark_accepted(records: Sequence[dict[str, Any]], subject: str, accept: Sequence[str], path: Path) -> None:
    """Add to the file what `accept` names (a key, the start of one, or a column), and set each record's `accepted`."""
    try:
        known = _FILE.validate_json(path.read_text("utf-8-sig", "replace")) if path.exists() else []
    except ValidationError as error:
        raise InputError(f"{path}: is not a list of accepted findings: {error.errors()[0]['msg']}.") from None

    def is_known(record: dict[str, Any]) -> bool:
        own = (entry for entry in known if (entry.subject, entry.key) == (subject, record["key"]))
        return any(entry.severity in (record["severity"], "hazard") for entry in own)

    before = len(known)
    for name in accept:
        named = [record for record in records if f"{record['key']}:".startswith(f"{name}:") or record["column"] == name]
        if not named:
            raise InputError(f"There is no finding '{name}' to accept. {suggest(name, (r['key'] for r in records))}")
        known += [
            Accepted(subject=subject, key=record["key"], severity=record["severity"], message=record["message"])
            for record in named
            if not is_known(record)
        ]
    if len(known) > before:
        with replacing(path) as scratch:
            scratch.write_bytes(_FILE.dump_json(known, indent=2) + b"\n")
        log.info("Recorded %d as accepted in %s. Keep that file with your data.", len(known) - before, path)
    for record in records:
        record["accepted"] = is_known(record)
