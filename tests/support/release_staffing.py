"""A folder shaped like the release's `task-allocation`, from the reference table of its 300 scored items."""

import pytest

from support.release_files import reference_lines, reference_rows, write_lines
from support.runs import row as score_row

STEM = "bedrock_qwen.qwen3-vl-235b-a22b"
# persistence, bare, grounded
PUBLISHED = {
    "normalized_mae": (0.14646676565487057, 0.16126161872256176, 0.24839036504083703),
    "mae": (13.756666666666666, 14.733333333333333, 19.846666666666668),
    "within_25_percent": (0.78, 229 / 300, 208 / 300),
    "median_abs_log_ratio": (0.045296569329133826, 0.0649855469835626, 0.12066008604162326),
    "normalized_mae_moving_days": (0.3367067151767701, 0.3388410169598249, 0.36579213228829727),
    "beats_persistence": (0, 22 / 300, 0.21),
}


def write(real, folder):
    """Six items have their real reports. The others' reports are blank but for today's count."""
    rows, target = reference_rows(real, "staffing/scored-300.csv"), folder / "task-allocation"
    head = reference_lines(real, "staffing/items-v1.head.jsonl")
    write_lines(target / "items-v1.jsonl", head + [_blank_item(row, head[0]) for row in rows[len(head) :]])
    for arm in ("bare", "grounded"):
        write_lines(target / f"responses-{STEM}-{arm}.jsonl", [_response(row, row[f"qwen3vl_{arm}"]) for row in rows])
    return target


def _blank_item(row, like):
    today = float(row["persistence"])
    context = {"personnel_today": today, "personnel_last_days": [today], "acres_last_days": [None]}
    return dict.fromkeys(like) | {
        "item_id": row["item_id"],
        "incident_id": row["incident_id"],
        "start_year": int(row["incident_id"][:4]),
        "report_date": row["item_id"][-10:],
        "target_personnel": float(row["target"]),
        "baseline_persistence": today,
        "day_of_run": 1,
        "context": dict.fromkeys(like["context"]) | context,
    }


def _response(row, forecast):
    return {
        "item_id": row["item_id"],
        "raw": f'{{"personnel": {forecast}, "reasoning": "Rebuilt from the reference table."}}',
        "usage": {"stop_reason": "end_turn"},
        "served_model": STEM.removeprefix("bedrock_"),
        "prediction": float(forecast),
        **{name: float(row[name]) for name in ("target", "persistence", "fire_mean")},
        "analogue_ids": [],
    }


def check_published(rows, model):
    for metric, expected in PUBLISHED.items():
        found = [
            score_row(rows, metric, *who)["value"] for who in (["persistence"], [model, "bare"], [model, "grounded"])
        ]
        assert found == pytest.approx(expected, abs=1e-12), metric
    stable = score_row(rows, "normalized_mae_stable_days", "persistence")
    assert (stable["value"], stable["items"]) == (pytest.approx(0.02653288443454264, abs=1e-12), 184)
    assert score_row(rows, "persistence_copy_rate", model, "bare")["value"] == pytest.approx(239 / 300)
    gap = score_row(rows, "normalized_mae", model, "grounded", (model, "bare"))
    assert (gap["clusters"], [gap["low"], gap["high"]]) == (245, pytest.approx([0.047, 0.135], abs=0.004))
