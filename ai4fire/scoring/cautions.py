"""What should make a reader of a task's scores careful, in plain sentences."""

from collections.abc import Iterator

from ai4fire.errors import some
from ai4fire.scoring.intervals import FEWEST_CLUSTERS
from ai4fire.scoring.pairs import too_unfinished_to_pool
from ai4fire.scoring.sheet import MOST_FALLBACKS, Entry, Sheet

FEW_CLUSTERS = 20
ASKED_HERE = ("model", "simulated")


def cautions(sheet: Sheet) -> list[str]:
    found = [*_provenance(sheet), *_gaps(sheet), *_systems(sheet), *_wording(sheet), *_data(sheet)]
    return [*sheet.task.flaws, *found, *sheet.task.cautions]


def _named(kind: str, sheet: Sheet) -> list[str]:
    return [name for name, system in sheet.systems.items() if system.kind == kind]


def _provenance(sheet: Sheet) -> Iterator[str]:
    if sheet.record.generated:
        yield "Generated sample data: these scores say nothing about real fires."
    if simulated := _named("simulated", sheet):
        yield f"Simulated model, not a language model: {some(simulated)}."
    if sheet.record.version != sheet.task.version:
        yield f"Version {sheet.record.version} of the task built the items; version {sheet.task.version} scores them."
    if sheet.excluded:
        yield f"Items left out on request: {sheet.excluded:,}."
    if corrected := sheet.rules.answers.get(sheet.record.name):
        yield f"Reference answers corrected on request: {len(corrected):,}. The comparators were not fitted again."
    if sheet.rules.cluster and sheet.rules.cluster != sheet.cluster_field:
        yield f"These items have no '{sheet.rules.cluster}', so the clusters are still by {sheet.cluster_unit}."
    for name in dict.fromkeys(filter(None, (*sheet.rules.by, sheet.rules.cluster))):
        if lacking := sum(value in (None, "") for value in sheet.field(name) or ()):
            effect = "keep their usual cluster" if name == sheet.rules.cluster else "are in no slice"
            yield f"Items without '{name}' {effect}: {lacking:,}."


def _counted(counts: dict[Entry, int]) -> str:
    worst = sorted((entry for entry in counts if counts[entry]), key=lambda entry: -counts[entry])
    return some((f"{entry.name} {counts[entry]:,}" for entry in worst), most=4)


def _gaps(sheet: Sheet) -> Iterator[str]:
    entries = sheet.entries
    if listed := _counted({entry: entry.failed for entry in entries}):
        yield f"Incomplete: calls failed or are not asked yet ({listed}). Contrasts use the items that both sides have."
    asked = {arm: sheet.asked(arm) for arm in {entry.arm for entry in entries}}
    models = [entry for entry in entries if entry.system.kind in ASKED_HERE and not entry.failed]
    lacking = {entry: int((asked[entry.arm] & ~entry.present).sum()) for entry in models}
    if sheet.rules.protocol == "default" and (listed := _counted(lacking)):
        yield f"Scores leave out items that a model was not asked as they now stand ({listed})."
    if listed := _counted({entry: entry.statuses["truncated"] for entry in entries}):
        yield f"Truncated before a whole answer: {listed}. `run --retry-truncated TOKENS` asks only those again."
    if listed := _counted({entry: entry.statuses["unparsed"] for entry in entries}):
        yield f"No answer could be read in the reply: {listed}."
    if apart := [entry.name for entry in entries if entry.listed_apart]:
        yield f"Over {MOST_FALLBACKS:.0%} of answers are fallbacks, so no rank and no win: {some(apart)}."
    if sheet.rules.pooled and (short := [entry.name for entry in entries if too_unfinished_to_pool(sheet, entry)]):
        yield f"Left out of the pooled contrasts, for too few answers: {some(short)}."
    raised = {e: sum("raised_cap" in mark.facts for marks in e.marks for mark in marks) for e in entries}
    if listed := _counted(raised):
        yield f"Asked again under a higher output cap after truncation: {listed}."


def _systems(sheet: Sheet) -> Iterator[str]:
    notes: dict[str, list[str]] = {}
    for name, system in sheet.systems.items():
        for note in system.notes:
            notes.setdefault(note, []).append(name)
    for note, names in notes.items():
        yield f"{some(names)}{': each' * (len(names) > 1)} {note.rstrip('.')}."
    calls = {
        entry: [mark.facts["tool_calls"] for marks in entry.marks for mark in marks if "tool_calls" in mark.facts]
        for entry in sheet.entries
        if entry.system.kind == "model"
    }
    if idle := [entry.name for entry, made in calls.items() if made and not any(made)]:
        yield f"Never used the tool: {some(idle)}. If its server ignores tools, set `tools: text`."


def _wording(sheet: Sheet) -> Iterator[str]:
    if _named("imported", sheet) and any(_named(kind, sheet) for kind in ASKED_HERE):
        yield (
            "This table mixes imported systems, asked in the paper's words, with systems asked here in other words. "
            "Wording moves scores."
        )
    first: dict[str | None, Entry] = {}
    odd: dict[str | None, list[str]] = {}
    for entry in filter(lambda entry: entry.prompts, sheet.entries):
        known = first.setdefault(entry.arm, entry).prompts
        if any(known.get(row, prompt) != prompt for row, prompt in entry.prompts.items()):
            odd.setdefault(entry.arm, []).append(entry.system.name)
    for arm, names in odd.items():
        yield f"In arm {arm}, {first[arm].system.name} had another prompt than {some(names)}. Wording moves scores."
    reread = {entry: _reread(entry, entry.published) for entry in sheet.entries if entry.published}
    if listed := _counted(reread):
        yield f"Our parser reads some replies otherwise than the paper's ({listed}); see `published`."


def _reread(ours: Entry, theirs: Entry) -> int:
    def values(entry: Entry) -> Iterator[list[object]]:
        return ([mark.value for mark in marks[:1] if mark.status == "answered"] for marks in entry.marks)

    return sum(one != other for one, other in zip(values(ours), values(theirs), strict=True))


def _data(sheet: Sheet) -> Iterator[str]:
    clusters = len(set(sheet.clusters.tolist()))
    if clusters < FEWEST_CLUSTERS and sheet.rules.protocol == "default":
        yield f"Too few clusters for any interval or verdict: {sheet.cluster_count}, and {FEWEST_CLUSTERS} are needed."
    elif clusters < FEW_CLUSTERS:
        effect = "percentile intervals are too narrow" if sheet.rules.protocol == "paper" else "intervals are wide"
        yield f"Few clusters ({sheet.cluster_count}), so {effect}."
    for finding in sheet.record.findings:
        if finding["severity"] != "note":
            yield f"Audit {finding['severity']} ({finding['check']}): {finding['message']}"
    if flagged := int(sheet.flagged.sum()):
        yield f"Items flagged as doubtful: {flagged:,}. They are scored; `score --without-flagged` leaves them out."
