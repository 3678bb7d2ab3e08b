"""Findings in the terminal."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ai4fire.reporting.sections import paragraph
from ai4fire.reporting.terminal import say

SHOWN_IDS = 4


def summary(findings: Sequence[Mapping[str, Any]]) -> str:
    counts = Counter("accepted" if finding.get("accepted") else finding["severity"] for finding in findings)
    parts = [f"{counts[name]} {name}{'s' * (counts[name] != 1)}" for name in ("hazard", "warning", "note")]
    return ", ".join(parts) + (f"; {counts['accepted']} accepted" if counts["accepted"] else "") + "."


def affected(finding: Mapping[str, Any], most: int = SHOWN_IDS) -> str:
    shown = finding["ids"][:most]
    return ", ".join(shown) + (f" and {finding['count'] - len(shown):,} more" if finding["count"] > len(shown) else "")


def print_findings(findings: Sequence[Mapping[str, Any]], scope: str) -> None:
    say(scope)
    advised = set()
    notes = [finding for finding in findings if finding["severity"] == "note"]
    for finding in findings[: len(findings) - len(notes)]:
        say(f"\n{finding['severity'].upper()}{' (accepted)' * finding['accepted']}  {finding['key']}")
        lines = [finding["message"]]
        if finding["ids"]:
            lines.append(f"Affects: {affected(finding)}.")
        if finding["advice"] not in advised:
            advised.add(finding["advice"])
            lines.append(f"To do: {finding['advice']}")
        for line in lines:
            paragraph(line, indent=2)
    if notes:
        say("\nNOTES")
    for finding in notes:
        paragraph(f"{finding['check']}: {finding['message']}", indent=2, hanging=2)
    say(f"\n{summary(findings)}")
    if hazards := [finding for finding in findings if finding["severity"] == "hazard" and not finding["accepted"]]:
        say(f'To record a hazard as known, add --accept "{hazards[0]["key"]}".')
