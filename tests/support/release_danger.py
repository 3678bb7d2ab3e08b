"""A folder shaped like the release's `task-mesogeos`, from the reference table of its 386 scored items."""

import json

import pandas as pd
import pytest

from support.release_files import (
    write_lines,
)
from support.runs import row as score_row

STEM = "gemini-3.1-pro"
# bare, grounded, tolerance
PUBLISHED = {
    "auprc": (0.6972346122888057, 0.6822894746972757, 1e-12),
    "f1": (0.6066350710900474, 0.5865384615384616, 1e-12),
    "call_rate": (0.207, 0.199, 5e-4),
    "brier": (0.192651, 0.203138, 5e-7),
    "ece": (0.169057, 0.185249, 5e-7),
    "ece_equal_count": (0.169316, 0.181415, 5e-7),
    "reliability": (0.037945, 0.036191, 5e-7),
    "refinement": (0.156463, 0.170114, 5e-7),
    "prior_shift": (2.617563, 2.628078, 5e-7),
    "brier_prior_shifted": (0.163315, 0.177738, 5e-7),
    "ece_prior_shifted": (0.096540, 0.116294, 5e-7),
}


def write(real, folder):
    """The table holds no drivers, so the folder has the index of items and not items.jsonl."""
    rows = pd.read_csv(real / "reference/danger/scored-items.csv")
    target = folder / "task-mesogeos"
    target.mkdir(parents=True, exist_ok=True)
    index = rows[["item_id", "label", "target_date", "longitude", "latitude"]].assign(fold=0)
    index.to_csv(target / "items-index.csv", index=False)
    for arm in ("bare", "grounded"):
        responses = (_response(row, arm) for row in rows.to_dict("records"))
        write_lines(target / f"responses-{STEM}-{arm}.jsonl", responses)
    return target


def _response(row, arm):
    probability, call = row[f"{arm}_probability"], bool(row[f"{arm}_call"])
    return {
        **{name: row[name] for name in ("item_id", "label", "target_date")},
        "raw": json.dumps({"probability": probability, "fire": call, "reasoning": "Rebuilt from the reference table."}),
        "usage": {},
        "served_model": STEM,
        "probability": probability,
        "call": call,
    }


def check_published(rows):
    for metric, (*expected, tolerance) in PUBLISHED.items():
        found = [score_row(rows, metric, STEM, arm)["value"] for arm in ("bare", "grounded")]
        assert found == pytest.approx(expected, abs=tolerance), metric
    prior = [score_row(rows, metric, "month_prior")["value"] for metric in ("auprc", "brier", "ece")]
    assert prior == pytest.approx([0.555493, 0.182386, 0.037324], abs=5e-7)
    level, gap = score_row(rows, "auprc", STEM, "bare"), score_row(rows, "auprc", STEM, "grounded", (STEM, "bare"))
    assert [level["low"], level["high"]] == pytest.approx([0.608880, 0.776478], abs=0.004)
    assert [gap["low"], gap["high"]] == pytest.approx([-0.050403, 0.017722], abs=0.004)
