"""Scorecards and their run -> report.html."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import ai4fire
from ai4fire.reporting.pages import write_page
from ai4fire.reporting.report import memo, provenance, summary, tables
from ai4fire.reporting.report.browser import blocks
from ai4fire.reporting.report.costs import spending
from ai4fire.reporting.report.figures import Picture, Spent, pictures
from ai4fire.reporting.report.tables import Table
from ai4fire.reporting.terminal import dollars
from ai4fire.reporting.words import NOT_A_QUALIFICATION, metric_name
from ai4fire.scoring.scorecard import Scorecard
from ai4fire.store.reader import Run

PAGE, FIGURES = "report.html", "figures"


def write_report_page(
    run: Run, cards: Sequence[Scorecard], out: Path, *, figures: bool
) -> list[tuple[str | None, Path]]:
    """Returns (task, file) for each file written, the page first. With `figures`, nothing kept is reused."""
    costs, total = _costs(run, cards)
    kept = {} if figures else memo.recall(out)
    parts, sections = {}, []
    for card, spent in zip(cards, costs, strict=True):
        key = memo.fingerprint(card, [each.per_thousand for each in spent.values()])
        parts[key] = kept.get(key) or _slow_parts(card, spent, out / FIGURES if figures else None)
        sections.append(_section(card, spent, *parts[key]))
    page = write_page(
        "report.html",
        out / PAGE,
        name=run.folder.resolve().name,
        sections=sections,
        written=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC by ai4fire {ai4fire.__version__}",
        cost=total,
        banners=_banners(cards),
        disclaimer=NOT_A_QUALIFICATION,
        paper=any(card.sheet.rules.protocol == "paper" for card in cards),
        manifests=provenance.manifests(run.invocations()),
        hints=tables.HINTS,
        blocks=(each for n, card in enumerate(cards) for each in blocks(run, card.sheet, n, previews=figures)),
    )
    if not figures:
        memo.remember(out, parts)
        return [(None, page)]
    drawn = [(section["name"], each.name) for section in sections for each in section["pictures"] if each.svg]
    return [(None, page), *((task, file) for task, name in drawn for file in sorted((out / FIGURES).glob(f"{name}.*")))]


def _costs(run: Run, cards: Sequence[Scorecard]) -> tuple[list[Spent], str]:
    bills = run.bills()
    costs: list[Spent] = [spending(run.attempts(card.sheet.record.name), bills) for card in cards]
    known = [cost for _, cost in bills.values() if cost is not None]
    if len(known) == len(bills) and all(each.usd is not None for spent in costs for each in spent.values()):
        return costs, dollars(sum(known))
    return costs, f"unknown ({dollars(sum(known))} for the calls with a price)" if any(known) else "unknown"


def _slow_parts(card: Scorecard, spent: Spent, folder: Path | None) -> memo.Parts:
    fields = dict.fromkeys([*card.sheet.task.slices, *card.sheet.rules.by])
    return pictures(card, spent, folder), [tables.sliced(card, field) for field in fields]


def _section(card: Scorecard, spent: Spent, drawn: Sequence[Picture], slices: Sequence[Table]) -> dict[str, Any]:
    sheet, metric = card.sheet, card.headline
    details = [tables.systems_and_arms(card), tables.findings(card), tables.contrasts(card), tables.other_metrics(card)]
    clusters = summary.counted(int(sheet.clusters.max()) + 1, "independent group")
    return {
        "name": sheet.record.name,
        "question": sheet.task.question,
        "size": f"{summary.counted(len(sheet.items), 'item')} in {clusters}"
        + f" (by {sheet.cluster_unit})" * (sheet.cluster_unit != "cluster"),
        "metric": ": ".join(filter(None, [summary.label(metric_name(metric)), metric.about])),
        "better": metric.better,
        "verdicts": [summary.beat_the_rule(card), summary.grounding_helped(card)],
        "warnings": [*summary.warnings(card)],
        "cautions": card.cautions,
        "leaderboard": tables.leaderboard(card, spent),
        "pictures": drawn,
        "details": [table for table in (*details, *slices) if table.rows or table.note],
        "facts": [*provenance.task_facts(card)],
        "models": provenance.served_models(card, spent),
    }


def _banners(cards: Sequence[Scorecard]) -> list[str]:
    def among(names: Sequence[str]) -> str:
        return "" if len(names) == len(cards) else f" in {', '.join(names)}"

    sheets, banners = [card.sheet for card in cards], []
    if names := [card.sheet.record.name for card in cards if not card.complete]:
        banners.append(f"This run is incomplete{among(names)}: its answers may change when it is finished.")
    if names := [sheet.record.name for sheet in sheets if sheet.record.generated]:
        banners.append(f"Generated sample data{among(names)}: those scores say nothing about real fires.")
    if names := [each.record.name for each in sheets if any(e.system.kind == "simulated" for e in each.entries)]:
        banners.append(f"Simulated replies{among(names)} come from no language model.")
    return banners
