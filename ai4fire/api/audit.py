"""The twins of `audit table`, `audit task` and `audit run`. Each gives a row per finding, gravest first."""

from collections.abc import Mapping, Sequence
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ai4fire.api.frames import TableOrPath, as_file
from ai4fire.auditing.accepted import mark_accepted
from ai4fire.auditing.contract import Data, Finding
from ai4fire.auditing.examples import write_fires
from ai4fire.auditing.items import item_findings, source_findings
from ai4fire.auditing.loader import FIELDS, as_record, load_check, run_checks, with_defaults
from ai4fire.data.plugins import load_task
from ai4fire.errors import InputError, some, suggest
from ai4fire.task import Audit, ItemSet

if TYPE_CHECKING:
    import pandas as pd

Place = Path | str
Names = str | Sequence[str]
ACCEPTED = "ai4fire-accepted.json"


def audit(
    files: TableOrPath | Sequence[TableOrPath],
    label: str | None = None,
    *,
    group: str | None = None,
    split: str | None = None,
    time: str | None = None,
    id: str | None = None,
    by: str | None = None,
    ignore: Names = (),
    sheet: str | None = None,
    thresholds: Mapping[str, float | Sequence[float]] | None = None,
    task: str | None = None,
    tolerance: float | None = None,
    options: Names = (),
    question: str | None = None,
    media: Names = (),
    reported: float | str | Sequence[float | str] = (),
    checks: Names = (),
    accept: Names = (),
    accepted: Place = ACCEPTED,
    out: Place | None = None,
) -> "pd.DataFrame":
    """Audit one table, or several files as one. docs/audit.md explains each argument."""
    from ai4fire.auditing.tables import Roles, table_data

    paths = [Path(as_file(file)) for file in _several(as_file(files))]
    if not paths:
        raise InputError("Name at least one file to audit.")
    cuts = {name: _several(values) for name, values in (thresholds or {}).items()}
    if not all(isfinite(cut) for values in cuts.values() for cut in values) or not 0 <= (tolerance or 0) < float("inf"):
        raise InputError("A threshold must be a finite number, and the tolerance zero or more.")
    _check_page(out)
    options, media, chosen = _several(options), _several(media), _several(checks)
    others = [name for name in (by, question, *options, *media, *cuts) if name]
    data = table_data(paths, Roles(label, group, split, time, id, others, _several(ignore)), sheet)
    if textual := [column.name for column in data.columns(cuts) if column.kind != "number"]:
        raise InputError(f"{paths[0]}: a threshold needs numbers, and '{textual[0]}' holds none.")
    settings: dict[str, dict[str, Any]] = {
        "clipping": {"thresholds": _task_thresholds(task, data) | cuts, "tolerance": tolerance},
        "threshold_rule": {"by": by},
        "constant_answer": {"by": by},
        "choices": {"options": options, "question": question, "reported": _several(reported), "links": media},
        "media": {"links": media},
    }
    usual = [each.check for each in with_defaults("table", [Audit("media")] * bool(media))]
    for name in chosen:
        if load_check(name) and name not in usual:
            raise InputError(f"The check '{name}' does not run on this table. {suggest('', usual)}")
    findings = run_checks(data, [Audit(name, settings.get(name, {})) for name in dict.fromkeys(chosen or usual)])
    subject = ", ".join(sorted(path.name for path in paths))
    return _conclude(findings, subject, _table_scope(paths, data), accept, accepted, out)


def audit_task(
    task: str,
    source: TableOrPath | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    accept: Names = (),
    accepted: Place = ACCEPTED,
    out: Place | None = None,
) -> "pd.DataFrame":
    """Build the task's items, and run the checks that it names on them and on the source."""
    from ai4fire.running.building import build_entry
    from ai4fire.running.manifest import SAMPLE, load_manifest
    from ai4fire.running.questions import Script
    from ai4fire.running.sources import Origin

    _check_page(out)
    source = as_file(source)
    manifest = load_manifest({"tasks": [{"task": task, "options": options}]})
    entry = manifest.tasks[0]
    plugin = load_task(entry.task)
    generated = source == SAMPLE and not Path(SAMPLE).exists()
    given = manifest.path(str(source)) if source and not generated else None
    if given and not given.exists():
        raise InputError(f"{source}: no such file or folder.")
    chosen = {**(plugin.sample.options if generated and plugin.sample else {}), **entry.options}
    with Origin(plugin, plugin.options.model_validate(chosen), given, generated=generated) as origin:
        name = "generated sample data" if generated else str(origin.path)
        entry = entry.model_copy(update={"source": str(origin.path.resolve()), "options": chosen})
        try:
            built = build_entry(manifest.model_copy(update={"tasks": [entry]}), entry, None, comparators=False)
        except InputError as error:
            findings, scope = source_findings(plugin, origin.path, error), f"The source of {plugin.name}, {name}."
        else:
            item_set = ItemSet(built.items, built.record.shared)
            findings = item_findings(built.task, item_set, Script(built).text, source=origin.path)
            scope = f"{len(built.items):,} {plugin.name} items, from {name}."
    return _conclude(findings, f"task {plugin.name}", scope, accept, accepted, out)


def audit_run(
    run: Place, *, accept: Names = (), accepted: Place = ACCEPTED, out: Place | None = None
) -> "pd.DataFrame":
    """Check a run's hashes, parse its replies again, and compare with what was stored or published."""
    from ai4fire.store.reader import Run

    _check_page(out)
    with Run(run) as stored:
        findings = run_checks(Data(run=stored), with_defaults("run"))
        scope = f"The run {stored.folder}: {some(stored.tasks(), 10)}."
    return _conclude(findings, f"run {stored.folder.resolve().name}", scope, accept, accepted, out)


def write_examples(folder: Path) -> list[Path]:
    """Write `fires.csv`, a generated table with planted hazards."""
    write_fires(folder / "fires.csv")
    return [folder / "fires.csv"]


def _several(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | Path | int | float) else list(value)


def _check_page(out: Place | None) -> None:
    if out and (Path(out).suffix.lower() not in (".html", ".htm") or Path(out).is_dir()):
        raise InputError(f"{out}: the page needs a file name that ends in .html.")


def _task_thresholds(task: str | None, data: Data) -> dict[str, Sequence[float]]:
    """The label thresholds that a task names, for the columns named like its fields."""
    if task is None:
        return {}
    named = (audit.settings.get("thresholds", {}) for audit in load_task(task).audits if audit.check == "clipping")
    cuts = {field.rpartition(".")[2]: values for thresholds in named for field, values in thresholds.items()}
    if not data.columns(cuts):
        has = f"only for {some(cuts)}" if cuts else "for no column"
        raise InputError(f"The task {task} has label thresholds {has}. Give yours as --threshold COLUMN=VALUE.")
    return cuts


def _table_scope(paths: Sequence[Path], data: Data) -> str:
    roles = {"label": data.label, "groups": data.group and f"{data.group} ({data.groups.max() + 1:,})"}
    roles |= {"split": data.split, "time": data.time}
    scope = f"{some(path.name for path in paths)}: {data.size:,} rows, {len(data.inputs)} input columns"
    scope += "".join(f"; {role}: {name}" for role, name in roles.items() if name)
    scope += "." if data.label else ". Without --label, leaks and rules are not looked for."
    return scope + " Without --time, the order of the splits is not checked." * bool(data.split and not data.time)


def _conclude(
    findings: Sequence[Finding], subject: str, scope: str, accept: Names, accepted: Place, out: Place | None
) -> "pd.DataFrame":
    import pandas as pd

    records = [as_record(finding) for finding in findings]
    mark_accepted(records, subject, _several(accept), Path(accepted))
    if out:
        from ai4fire.reporting.audit_page import write_audit_page

        write_audit_page(Path(out), records, [finding.plot for finding in findings], scope)
    frame = pd.DataFrame(records, columns=[*FIELDS, "accepted"])
    frame.attrs["scope"] = scope
    return frame
