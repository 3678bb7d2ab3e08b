"""The words for a score row, shared by the terminal and the report."""

from ai4fire.reporting.terminal import number
from ai4fire.task import Inputs, Metric

NOT_A_QUALIFICATION = "A good score here does not qualify a system for operational use."


def entry_name(system: str, arm: str | None) -> str:
    return f"{system} ({arm})" if arm else system


def metric_name(metric: Metric) -> str:
    fields = [value if isinstance(value, str) else f"{key}={value}" for key, value in metric.fields.items()]
    return f"{metric.name} ({', '.join(fields)})" if fields else metric.name


def rank_range(row: Inputs) -> str:
    """The rank, and the ranks that the data allow."""
    if not row.get("rank"):
        return "apart" if "unranked" in row else "-"
    low, high = row["rank_low"], row["rank_high"]
    return str(row["rank"]) if low == high else f"{row['rank']} ({low}-{high})"


def outcome(row: Inputs) -> str:
    """A contrast's verdict, so that "not resolved" is not read as "no effect"."""
    if row["resolved"]:
        return f"{row['verdict']} (resolved)"
    if row["note"]:
        return f"{row['verdict']}: {row['note']}"
    return "not resolved" + (f"; a gap under {number(row['detectable'])} could be missed" if row["detectable"] else "")
