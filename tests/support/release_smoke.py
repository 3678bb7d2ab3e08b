"""A `task-figlib` folder in the release's layout, from the reference table. Reply texts are generated."""

from support.release_files import reference_rows, write_lines

MODEL = "gemini-3.1-pro"


def write(real, folder):
    rows = reference_rows(real, "smoke/items-224.csv")
    folder /= "task-figlib"
    write_lines(folder / "items.jsonl", map(_item, rows))
    for arm in ("bare", "grounded"):
        answered = [_response(row, row[f"gemini_{arm}"]) for row in rows if row[f"gemini_{arm}"]]
        write_lines(folder / f"responses-{MODEL}-{arm}.jsonl", answered)
    return folder


def _common(row):
    return {name: row[name] for name in ("item_id", "sequence", "label")} | {
        "offset_seconds": int(row["offset_seconds"])
    }


def _item(row):
    day, fire_name, camera = row["sequence"].split("_", 2)
    stem = row["item_id"].removeprefix(f"figlib-{row['sequence']}-")
    return _common(row) | {
        "fire_name": fire_name,
        "camera": camera,
        "date": f"{day[:4]}-{day[4:6]}-{day[6:]}",
        "ladder_target": int(row["ladder_target"]),
        "image": f"task-figlib\\images-1568\\{row['sequence']}__{stem}.jpg",
        "source_url": f"https://cdn.hpwren.ucsd.edu/HPWREN-FIgLib-Data/{row['sequence']}/{stem}.jpg",
    }


def _response(row, answer):
    return _common(row) | {
        "raw": f'```json\n{{"smoke": {answer}, "reasoning": "Generated."}}\n```',
        "usage": {"prompt_tokens": 1000, "completion_tokens": 20},
        "served_model": MODEL,
        "prediction": answer == "true",
    }
