"""Finding checks through their entry points, and running them."""

import inspect
from annotationlib import Format
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import entry_points
from typing import Any

import orjson

from ai4fire.auditing.contract import MOST_ROW_IDS, SEVERITIES, Check, Data, Finding, Inapplicable
from ai4fire.data.hashing import to_json
from ai4fire.errors import InputError, suggest
from ai4fire.task import Audit

SKIPPED = "skipped"
FIELDS = ("check", "severity", "column", "message", "evidence", "count", "ids", "advice", "flags_items", "key")


@cache
def checks() -> dict[str, Check]:
    loaded = {}
    for entry in entry_points(group="ai4fire.audits"):
        loaded[entry.name] = entry.load()
        if not isinstance(loaded[entry.name], Check):
            raise InputError(f"The entry point {entry.value} must be an `ai4fire.auditing.contract.Check`.")
    return loaded


def load_check(name: str) -> Check:
    if name not in checks():
        raise InputError(f"No check named '{name}' is installed. {suggest(name, checks())}")
    return checks()[name]


def with_defaults(subject: str, named: Sequence[Audit] = ()) -> list[Audit]:
    """The named checks, and those that always run on such a subject."""
    taken = {audit.check for audit in named}
    return [*named, *(Audit(name) for name, check in checks().items() if subject in check.always and name not in taken)]


def run_checks(data: Data, audits: Iterable[Audit]) -> list[Finding]:
    """The findings, gravest first."""
    found = [finding for audit in audits for finding in _findings(data, audit)]
    return sorted(found, key=lambda finding: SEVERITIES.index(finding.severity))


def _findings(data: Data, audit: Audit) -> Iterator[Finding]:
    check = load_check(audit.check)
    try:
        inspect.signature(check.find, annotation_format=Format.FORWARDREF).bind(data, **audit.settings)
    except TypeError as error:
        raise InputError(f"The settings of the check '{audit.check}' do not fit: {error}.") from None
    if check.reads_source and data.source is None:
        return
    try:
        for finding in check.find(data, **audit.settings):
            listed = finding.rows if data.items else finding.rows[:MOST_ROW_IDS]
            ids = finding.ids or [data.row_id(int(row)) for row in listed]
            yield replace(finding, check=finding.check or audit.check, ids=ids)
    except Inapplicable as reason:
        if str(reason):
            advice = "Nothing, unless you expected this check to run."
            yield Finding("note", None, f"Not checked: {reason}.", advice, detail=SKIPPED, check=audit.check)


def as_record(finding: Finding) -> dict[str, Any]:
    """The finding as plain JSON."""
    derived = {
        "evidence": orjson.loads(to_json(dict(finding.evidence))),
        "count": max(len(finding.rows), len(finding.ids)),
        "ids": list(finding.ids),
        "key": ":".join(part for part in (finding.check, finding.column, finding.detail) if part),
    }
    return {name: derived[name] if name in derived else getattr(finding, name) for name in FIELDS}
