"""A task's results, as the terminal and the report show them."""

from dataclasses import dataclass, replace
from functools import cached_property

from ai4fire.scoring.cautions import cautions
from ai4fire.scoring.estimates import Subset
from ai4fire.scoring.pairs import usual_pairs
from ai4fire.scoring.rows import BROAD, Row, chosen_metrics, slice_rows
from ai4fire.scoring.sheet import Sheet
from ai4fire.task import Metric, Results


@dataclass
class Scorecard:
    sheet: Sheet
    rows: list[Row]

    @property
    def headline(self) -> Metric:
        return chosen_metrics(self.sheet)[0]

    @property
    def complete(self) -> bool:
        """A failed call of an imported system cannot be asked again, so it leaves nothing to do."""
        return not any(entry.failed for entry in self.sheet.entries if entry.system.kind != "imported")

    @cached_property
    def cautions(self) -> list[str]:
        return cautions(self.sheet)

    def of(self, metric: Metric, *, contrasts: bool = False) -> list[Row]:
        """One metric's levels or contrasts, on all items."""
        wanted = {"metric": metric.name, "by": None, **metric.fields}
        return [
            row
            for row in self.rows
            if bool(row["versus_system"]) == contrasts and all(row.get(key) == value for key, value in wanted.items())
        ]

    def leaderboard(self) -> list[Row]:
        """The headline levels, best first, with the unranked after the ranked."""
        sign = 1 if self.headline.better == "lower" else -1
        rows = self.of(self.headline)
        return sorted(
            rows, key=lambda r: (r["value"] is None, "unranked" in r, r.get("rank", 0), sign * (r["value"] or 0))
        )

    def best_comparator(self) -> Row | None:
        """Of those that are ranked; where there are no ranks, of those that answer most items."""
        rows = [row for row in self.leaderboard() if row["arm"] is None and "unranked" not in row]
        most = max((row["items"] for row in rows), default=0)
        return next((row for row in rows if "rank" in row or row["items"] >= BROAD * most), None)

    def sliced(self, field: str, *, every_metric: bool = False) -> list[Row]:
        """Score rows for each value of an item field, which they hold as `slice`."""
        sheet = replace(
            self.sheet, rules=replace(self.sheet.rules, metrics=() if every_metric else [self.headline.name])
        )
        return list(slice_rows(sheet, field, sheet.entries, usual_pairs(sheet)))

    def results(self) -> Results:
        """What a task's figures draw from."""
        answers = {
            (entry.system.name, entry.arm): Subset(self.sheet, entry.present).answers(entry)[0][1]
            for entry in self.sheet.entries
            if entry.present.any()
        }
        return Results(
            answers, [row for row in self.rows if "by" not in row], lambda key: self.sliced(key, every_metric=True)
        )
