"""One attempt as text for the terminal."""

from textwrap import indent

from ai4fire.data.hashing import to_json
from ai4fire.reporting.words import entry_name
from ai4fire.task import Inputs


def transcript_text(row: Inputs) -> str:
    labels = [f"repeat {row['repeat'] + 1}"] * bool(row["repeat"]) + [row["kind"]] * (row["kind"] != "model")
    labels += ["generated sample data"] * row["sample_data"]
    lines = [
        f"== {row['task']} {row['item_id']}: {entry_name(row['system'], row['arm'])}"
        + f" [{', '.join(labels)}]" * bool(labels)
    ]
    for turn in row["transcript"] or [{"role": "assistant", "text": row["raw"]}] * bool(row["raw"]):
        lines += [f"{turn['role']}:", indent(turn["text"] or "(empty)", "    ")]
    for call in row["calls"][-1:]:
        lines.append(
            f"served by {call['served_model']}, finish {call['finish_reason']}, sent {to_json(call['params'])}"
        )
    said = row["error"] or to_json(row["answer"])
    return "\n".join([*lines, f"{row['status']}: {said}    reference: {to_json(row['reference'])}"])
