"""A `task-wildfirevqa` folder in the release's layout, from the reference tables. Reply texts are generated.

The tables hold temperatures for the closed-form items only. The others get zeros, so they are never flagged.
"""

import json

from support.release_files import reference_lines, reference_rows, write_lines

MODEL = "qwen.qwen3-vl-235b-a22b"
STATISTICS = ("min", "max", "mean", "std", "top3_mean", "pct_over_200", "pct_over_400")


def table(real, name):
    return reference_rows(real, f"aerial/{name}")


def question_types(real):
    return {kind["question_id"]: kind for kind in reference_lines(real, "aerial/question-types.jsonl")}


def write(real, folder):
    rows, kinds = table(real, "items-408.csv"), question_types(real)
    measured = {row["item_id"]: row for row in table(real, "closed-form-48.csv")}
    folder /= "task-wildfirevqa"
    write_lines(
        folder / "items.jsonl",
        [_item(row, kinds[row["question_id"]], measured.get(row["item_id"], {})) for row in rows],
    )
    for arm in ("bare", "grounded"):
        responses = [_response(row, kinds[row["question_id"]], row[f"qwen_{arm}"]) for row in rows]
        write_lines(folder / f"responses-bedrock_{MODEL}-{arm}.jsonl", responses)
    return folder


def _common(row, kind):
    return {name: row[name] for name in ("item_id", "question_id", "answer")} | {
        name: kind[name] for name in ("category", "options")
    }


def _item(row, kind, measured):
    return _common(row, kind) | {
        "question": kind["question"],
        "temp_summary": {name: float(measured.get(name, 0)) for name in STATISTICS},
        "image": {"image_uid": row["image_uid"]},
        "answer_provenance": kind["answer_provenance"],
        "applicability_score": float(measured.get("applicability_score", 1)),
        "baseline_majority": kind["pool_majority"],
    }


def _response(row, kind, answer):
    return _common(row, kind) | {
        "image_uid": row["image_uid"],
        "raw": json.dumps({"answer": answer, "applicability_score": 1.0}),
        "usage": {"prompt_tokens": 1000, "completion_tokens": 20, "stop_reason": "end_turn"},
        "served_model": MODEL,
        "prediction": answer,
        "correct": answer == row["answer"],
        "failure": None,
        "error": None,
    }
