"""A `task-tooluse` folder in the release's layout, made from the reference table. The reply texts are generated."""

from ai4fire.tasks.sql.schema import CAUSES, STATES
from support.release_files import reference_rows, write_lines

STEM = "bedrock_qwen.qwen3-vl-235b-a22b"
OPTIONS = {"top_cause_state_year": list(CAUSES), "top_state_for_cause": list(STATES)}


def _typed(text, row):
    if text == "unknown" or row["answer_type"] in ("string", "categorical"):
        return text
    return int(text) if row["answer_type"] == "integer" else float(text)


def _item(row):
    return {
        **{key: row[key] for key in ("item_id", "family", "tier", "answer_type")},
        "prompt": {"question": "generated", "answer_format": "generated", "options": OPTIONS.get(row["family"])},
        "answer": _typed(row["answer"], row),
        "reference_params": [int(part) if part.isdigit() else part for part in row["params"].split("|")],
    }


def _response(row, condition):
    stated = row[f"qwen3vl_{condition}"]
    call = {"sql": "generated", "rows": 1, "chars": 12, "truncated": False, "error": None, "seconds": 0.0}
    calls = [call] if condition == "tool" else []
    return {
        **{key: row[key] for key in ("item_id", "family", "tier", "answer_type")},
        "raw": f"ANSWER: {stated}",
        "prediction": _typed(stated, row),
        "abstained": stated == "unknown",
        "failure": None,
        "tool_calls": calls,
        "n_tool_calls": len(calls),
        "usage": {"prompt_tokens": 0, "completion_tokens": 0},
        "served_model": "qwen.qwen3-vl-235b-a22b",
        "error": None,
    }


def write(real, folder):
    rows, target = reference_rows(real, "sql/scored-156.csv"), folder / "task-tooluse"
    write_lines(target / "items.jsonl", map(_item, rows))
    for condition in ("bare", "tool"):
        write_lines(target / f"responses-{STEM}-{condition}.jsonl", (_response(row, condition) for row in rows))
    return target
