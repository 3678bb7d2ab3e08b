"""`audit table` on a task's source files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ai4fire.auditing.contract import Check, Data, Finding, Inapplicable
from ai4fire.auditing.loader import run_checks, with_defaults
from ai4fire.errors import InputError
from ai4fire.task import Audit

from .methods.files import source_files


def find(
    data: Data,
    files: Sequence[str],
    *,
    label: str | None = None,
    label_by_file: bool = False,
    group: str | None = None,
    split: str | None = None,
    time: str | None = None,
    sheet: str | None = None,
    columns: Sequence[str] | None = None,
    checks: Sequence[str] = (),
    withheld: Sequence[str] = (),
) -> Iterator[Finding]:
    from ai4fire.auditing.tables import FILE, Roles, table_data

    paths = source_files(data, files)
    label = FILE if label_by_file and len(paths) > 1 else label
    for together in [paths] if label_by_file else [[path] for path in paths]:
        try:
            table = table_data(together, Roles(label, group, split, time), sheet, columns)
        except InputError as error:
            raise Inapplicable(f"the source as a table: {str(error).rstrip('.')}") from None
        for finding in run_checks(table, [Audit(name) for name in checks] or with_defaults("table")):
            detail = ":".join(filter(None, ("source", finding.detail)))
            finding = replace(finding, message=f"In the source: {finding.message}", detail=detail, flags_items=False)
            if finding.column in withheld and finding.check in ("leakage", "threshold_rule"):
                advice = "Nothing for this task. Anyone else who uses the source must drop it."
                message = f"{finding.message} The task withholds this column."
                finding = replace(finding, severity="warning", message=message, advice=advice)
            yield finding


check = Check(find, reads_source=True)
