"""Which figures a task gets, and their files. matplotlib is loaded only if there is one to draw."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ai4fire import task
from ai4fire.reporting.report.costs import Spending
from ai4fire.reporting.report.summary import arm_contrasts
from ai4fire.scoring.scorecard import Scorecard

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger("ai4fire")
Spent = Mapping[tuple[str, str | None], Spending]
Draw = Callable[["Figure"], bool]


class Picture(NamedTuple):
    name: str  # of its files, without a suffix
    caption: str
    svg: str  # empty if it could not be drawn

    @property
    def size(self) -> dict[str, int]:
        """In the page's pixels. Known in advance, it lets the page put off drawing without moving its links."""
        points = re.findall(r'(width|height)="([\d.]+)pt"', self.svg[:1000])
        return {side: round(float(length) * 4 / 3) for side, length in points}


def pictures(card: Scorecard, spent: Spent, folder: Path | None) -> list[Picture]:
    """With `folder`, each is also written there as PNG, SVG and PDF."""
    drawn = []
    for name, caption, draw in _wanted(card, spent):
        stem = re.sub(r"[^\w-]", lambda odd: f"%{ord(odd[0]):02X}", f"{card.sheet.record.name}-{name}")
        try:
            if svg := _render(card, draw, folder and folder / stem):
                drawn.append(Picture(stem, caption, svg))
        except OSError:
            raise
        except Exception as error:  # a task's own drawing code must not cost a paid run its report
            problem = f"The figure {name} could not be drawn: {type(error).__name__}: {error}"
            log.warning("%s: %s", card.sheet.record.name, problem)
            drawn.append(Picture(stem, problem, ""))
    return drawn


def _wanted(card: Scorecard, spent: Spent) -> Iterator[tuple[str, str, Draw]]:
    for (arm, versus), rows in arm_contrasts(card).items():
        from ai4fire.reporting.report.plots import forest

        caption = (
            f"Each model's score, and {arm} minus {versus} on the same items, with 95% intervals. A difference counts "
            "only where its marker is filled"
        )
        caption += ": an interval can miss zero by chance among many tests." if len(rows) > 1 else "."
        yield f"{arm}-minus-{versus}", caption, partial(forest, card=card, contrasts=rows)
    points = [
        (cost, row)
        for row in card.leaderboard()
        if row["value"] is not None and "unranked" not in row and (key := (row["system"], row["arm"])) in spent
        if (cost := spent[key].per_thousand) is not None
    ]
    if len(points) > 1 and any(cost for cost, _ in points) and card.headline.better:
        from ai4fire.reporting.report.plots import score_against_cost

        caption = "Score against cost. Each model has a number, and a grey line joins its arms."
        if missing := sum(bool(entry.arm) for entry in card.sheet.entries) - len(points):
            caption += f" Left out for an unknown cost or no rank: {missing} of {missing + len(points)} points."
        yield "cost", caption, partial(score_against_cost, card=card, points=points)
    if card.sheet.task.figures and card.leaderboard():
        results = card.results()
        for own in card.sheet.task.figures:
            yield own.name, own.caption, partial(_draw_own, own, results)


def _draw_own(own: task.Figure, results: task.Results, figure: Figure) -> bool:
    return own.draw(figure, results)


def _render(card: Scorecard, draw: Draw, save_as: Path | None) -> str | None:
    """The title goes wherever the file does, so it says what is not real."""
    from ai4fire.reporting.style import render, styled_figure

    sheet = card.sheet
    labels = ["generated sample data"] * sheet.record.generated
    labels += ["simulated replies"] * any(entry.system.kind == "simulated" for entry in sheet.entries)
    labels += ["incomplete"] * (not card.complete) + ["paper protocol"] * (sheet.rules.protocol == "paper")
    with styled_figure() as figure:
        if not draw(figure):
            return None
        title = [sheet.record.name + f" ({', '.join(labels)})" * bool(labels), figure.get_suptitle()]
        figure.suptitle(": ".join(filter(None, title)), x=0.01, ha="left", fontsize=9, color="0.3")
        figure.set_figheight(figure.get_figheight() + 0.2)
        return render(figure, save_as).decode()
