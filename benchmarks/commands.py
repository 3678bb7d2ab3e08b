"""Every command and its Python twin, whole process, on a small generated input and on ten times the usual size.

`fetch` is left out: it takes as long as the network does.
"""

import json
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from asking import manifest
from rig import AI4FIRE, measure, mock, questions, run

SIZES = {
    "small": {"questions": 50, "rows": 1_000, "zones": 8, "days": 30, "grid": (60, 80), "files": 2},
    "large": {"questions": 15_000, "rows": 1_000_000, "zones": 1_040, "days": 920, "grid": (500, 600), "files": 2_580},
}
# OUT is a fresh folder or file each time. Later commands read the run that `run` wrote to `made`.
COMMANDS = {
    "--help": "ai4fire",
    "tasks": "ai4fire.list_tasks()",
    "init OUT": "ai4fire.init('OUT')",
    "demo --out OUT": "ai4fire.demo('OUT')",
    "build custom --source questions.jsonl --out OUT": "ai4fire.build('custom', 'questions.jsonl', 'OUT')",
    "plan manifest.yaml": "ai4fire.plan('manifest.yaml')",
    "run manifest.yaml --out made": "ai4fire.run('manifest.yaml', 'OUT')",
    "score made": "ai4fire.score('made')",
    "compare made grounded bare": "ai4fire.compare('made', 'grounded', 'bare')",
    "show made 7": "ai4fire.show('made', '7')",
    "report made": "ai4fire.report('made')",
    "export made --out OUT.csv": "ai4fire.export('made', 'OUT.csv')",
    "import predictions vendor.csv --run made": "ai4fire.import_predictions('vendor.csv', 'made', name='b')",
    "merge made made --out OUT": "ai4fire.merge(['made', 'made'], 'OUT')",
    "import release release --out OUT": "ai4fire.import_release('release', 'OUT')",
    "audit run made": "ai4fire.audit_run('made')",
    "audit task custom --source questions.jsonl": "ai4fire.audit_task('custom', 'questions.jsonl')",
    "audit table table.csv --label label --group group": "ai4fire.audit('table.csv', 'label', group='group')",
    "signal panel.csv --level danger --outcome fires": "ai4fire.signal('panel.csv', level='danger', outcome='fires')",
    "maps cube.nc --index index --fires fires": "ai4fire.maps('cube.nc', index='index', fires='fires')",
}
NO_INPUT = ("--help", "tasks", "init", "demo")


def write_inputs(folder, size):
    import audit_speed
    import maps_speed
    import pandas as pd
    import signal_speed

    questions(folder, size["questions"], grounded=True).rename(folder / "questions.jsonl")
    pd.DataFrame({"item_id": range(1, size["questions"] + 1), "answer": "no"}).to_csv(
        folder / "vendor.csv", index=False
    )
    audit_speed.write_table(folder / "table.csv", size["rows"])
    panel = signal_speed.generated(945, size["zones"], signal_speed.RISING)
    pd.DataFrame(dict(zip(("danger", "fires", "zone", "date"), panel, strict=True))).to_csv(
        folder / "panel.csv", index=False
    )
    maps_speed.write_cube(folder / "cube.nc", size["days"], *size["grid"], 1)
    write_release(folder / "release/task-allocation", size["files"])


def write_release(folder, files):
    """Staffing responses alone, 300 to a file as published."""
    folder.mkdir(parents=True)
    said = {"raw": json.dumps({"personnel": 90, "reasoning": "Generated. " * 25}), "prediction": 90.0}
    said |= {"usage": {"prompt_tokens": 400, "completion_tokens": 70}, "target": 99, "persistence": 80, "fire_mean": 70}
    text = "".join(json.dumps(said | {"item_id": f"alloc-2015_{n}_GENERATED-2015-08-19"}) + "\n" for n in range(300))
    for number in range(files):
        (folder / f"responses-generated{number // 2}-{('bare', 'grounded')[number % 2]}.jsonl").write_text(text)


def timed(folder, command, twin):
    fresh = command.replace(" ", "-")[:14]
    through_cli = measure(folder, AI4FIRE, *command.replace("OUT", f"cli{fresh}").split(), codes=(0, 1))
    through_api = measure(folder, sys.executable, "-c", "import ai4fire; " + twin.replace("OUT", f"api{fresh}"))
    most = max(through_cli.megabytes, through_api.megabytes)
    return f"{through_cli.wall_s:.2f} | {through_api.wall_s:.2f} | {most:,.0f}"


def main(scratch):
    print("| Command | Small: s | twin | MB | Large: s | twin | MB |\n|---|---|---|---|---|---|---|")
    # In a process of its own: a child's peak memory starts from its parent's.
    with mock() as server, ProcessPoolExecutor(1, get_context("spawn")) as writer:
        for name, size in SIZES.items():
            (folder := scratch / name).mkdir()
            writer.submit(write_inputs, folder, size).result()
            manifest(folder, server, folder / "questions.jsonl").rename(folder / "manifest.yaml")
        for command, twin in COMMANDS.items():
            words = command.split()
            large = "| |" if words[0] in NO_INPUT else timed(scratch / "large", command, twin)
            name = " ".join(words[: 1 + (words[0] in ("import", "audit"))])
            print(f"| `{name}` | {timed(scratch / 'small', command, twin)} | {large} |", flush=True)


if __name__ == "__main__":
    run(main)
