"""Where a task's numbers come from: enough to check them, repeat them and credit their sources."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import yaml

from ai4fire.data.hashing import to_json
from ai4fire.reporting.report.costs import Spending
from ai4fire.reporting.report.tables import Cell, Table
from ai4fire.scoring.answers import PARSER_VERSION
from ai4fire.scoring.scorecard import Scorecard


def task_facts(card: Scorecard) -> Iterator[tuple[str, str]]:
    sheet, record, source = card.sheet, card.sheet.record, card.sheet.task.source
    if record.generated:
        yield "Source", f"Generated sample data, in the layout of: {source.title}"
    else:
        yield "Source", source.title
    if source.terms:
        yield "Credit and terms" + " of the real source" * record.generated, source.terms
    for name, value in record.source.items():
        if name == "release":
            yield "Release files", "\n".join(f"{file['sha256']}  {file['path']}" for file in value["files"])
        else:
            yield f"Source {name.replace('_', ' ')}", value if isinstance(value, str) else to_json(value)
    yield "Hash of the items", record.items_sha256
    yield "Options", to_json(record.options) if record.options else "the defaults"
    yield "Task version", f"{record.plugin}: built by version {record.version}, scored by version {sheet.task.version}"
    yield "Parser version", f"{PARSER_VERSION}.{sheet.task.answer.version}"
    yield "Scoring", f"{sheet.rules.protocol} protocol; resampled by {sheet.cluster_unit} with seed {sheet.rules.seed}"
    if record.notes:
        yield "Build notes", "\n".join(record.notes)


def served_models(card: Scorecard, spent: Mapping[tuple[str, str | None], Spending]) -> Table:
    served: dict[str, set[str]] = {}
    for (name, _), each in spent.items():
        served.setdefault(name, set()).update(each.served)
    lines = [
        (
            name,
            system.kind,
            str(system.settings.get("model", "-")),
            ", ".join(sorted(served.get(name, ()))) or "not recorded",
            to_json(params) if (params := system.learned.get("params", system.settings.get("params"))) else "-",
        )
        for name, system in card.sheet.systems.items()
        if system.kind != "comparator"
    ]
    header = ["system", "kind", "model asked for", "model served", "parameters"]
    return Table("Models", header, [[Cell(text, style="name") for text in line] for line in lines])


def manifests(invocations: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Each distinct manifest and set of versions, latest first, with the times it was run."""
    found: dict[str, dict[str, Any]] = {}
    for each in reversed(invocations):
        if (key := to_json([each["manifest"], each["versions"]])) not in found:
            found[key] = {
                "text": yaml.safe_dump(each["manifest"], sort_keys=False, allow_unicode=True),
                "versions": ", ".join(f"{name} {version}" for name, version in each["versions"].items()),
                "seed": each["manifest"].get("seed", 0),
                "started": [],
            }
        found[key]["started"].append(each["started"])
    return [*found.values()]
