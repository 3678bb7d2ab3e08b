"""What the tests of every task's release share: reading the reference files, writing release files, importing them."""

import csv
import json
import shutil

import ai4fire
from support.server import prompt_of, serve


def reference_rows(real, name):
    with (real / "reference" / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def reference_lines(real, name):
    return [json.loads(line) for line in (real / "reference" / name).read_text(encoding="utf-8").splitlines()]


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def copy_heads(real, task, folder):
    """The first lines of the release's own files, as a task folder."""
    folder.mkdir(parents=True)
    for head in (real / "reference" / task).glob("*.head.*"):
        shutil.copyfile(head, folder / head.name.replace(".head", ""))
    return folder


def import_run(cli, task_folder):
    """Import the release that holds this folder, into `run` beside it."""
    run = task_folder.parents[1] / "run"
    cli("import", "release", task_folder.parent, "--out", run)
    return run


def model_in(rows):
    (name,) = {each["system"] for each in rows if each["arm"]}
    return name


def prompts_sent(entry, out):
    """The prompts that a new model gets for a manifest's task entry."""
    with serve(lambda body: "{}") as server:
        ai4fire.run({"models": [{"model": "m", "endpoint": server.url}], "tasks": [entry]}, out)
    return sorted(map(prompt_of, server.requests))
