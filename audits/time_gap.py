"""A time gap between a reference and its target that tells the label without a look at either."""

from collections.abc import Iterator
from dataclasses import replace

from ai4fire.auditing.contract import Check, Data, Finding, Inapplicable

from .leakage import describe
from .methods.chance import LIKELY, adjusted
from .methods.separation import Labels

UNEVEN_AUROC = 0.7


def find(data: Data, field: str) -> Iterator[Finding]:
    gap, outcome = data.need(field), data.need(data.label)
    codes = outcome.codes.copy()
    codes[gap.codes < 0] = -1  # an item without a reference has no gap to tell anything by
    outcome = replace(outcome, codes=codes)
    labels = Labels(outcome, data.groups)
    if not (separations := list(labels.by_value(gap.codes, len(gap.levels), screen=0))):
        raise Inapplicable(f"too few groups have '{field}' under each label")
    found = max(separations, key=lambda separation: separation.auroc)
    finding = describe(data, gap, outcome, labels, ("value", found, None), tried=1)
    seconds = {outcome.show(code): gap.numbers[codes == code] for code in labels.codes}
    spans = {name: [float(values.min()), float(values.max())] for name, values in seconds.items()}
    uneven = found.perfect or (found.auroc >= UNEVEN_AUROC and adjusted(found.log_chance) <= LIKELY)
    verdict = "separates the labels" if found.perfect else "differs by label" if uneven else "does not tell the label"
    listed = "; ".join(f"{low:,.0f} to {high:,.0f} s where it is {name}" for name, (low, high) in spans.items())
    unsure = " That is too few groups to be sure." if found.perfect and finding.severity != "hazard" else ""
    yield replace(
        finding,
        severity=finding.severity if uneven else "note",
        message=f"The time gap '{field}' {verdict} (AUROC {found.auroc:.3f}, {len(labels.rows):,} {data.unit}): "
        f"{listed}.{unsure}",
        advice="Choose references so that every label has the same gaps, and mask any clock." if uneven else "Nothing.",
        evidence={**finding.evidence, "seconds": spans},
        rows=labels.rows if uneven else (),
    )


check = Check(find)
