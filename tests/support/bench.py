"""A folder with generated questions, and the commands to sweep them against loopback servers."""

import re
import subprocess
import sys
import time

from ai4fire.store.reader import Run
from support.runs import write_csv, write_manifest
from support.server import prompt_of

KEY = "sk-dummy-0123456789abcdef"
PRICE = {"input": 1000, "output": 2000}  # the server's usual reply then costs $0.12


def number_in(body):
    return int(re.search(r"fire (\d+)", prompt_of(body))[1])


def knows(body):
    """Right with the grounding, and on every third question without it."""
    number = number_in(body)
    return f"ANSWER: {number % 7 if 'report says' in prompt_of(body) or number % 3 == 0 else 99}"


def direct(server, **keys):
    return {"name": "m", "model": "served", "endpoint": server.url, **keys}


def through_litellm(server, model="openai/served", params=None, **keys):
    params = {"api_base": server.url if model.startswith(("openai", "hosted_vllm")) else server.root, **(params or {})}
    return {"name": "m", "model": model, "api_key_env": "LOOPBACK_KEY", "params": params, **keys}


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


class Bench:
    def __init__(self, folder, cli):
        self.folder, self.cli, self.out = folder, cli, folder / "run"
        self.children = []
        self.questions(6)

    def questions(self, count, **columns):
        """Each is asked bare and grounded. `columns` are functions of the question's number."""
        usual = {
            "id": "q{}".format,
            "question": "How many crews work generated fire {}?".format,
            "answer": lambda number: number % 7,
            "grounding": lambda number: f"The report says {number % 7}.",
        }
        rows = [{name: value(number) for name, value in (usual | columns).items()} for number in range(count)]
        write_csv(self.folder / "questions.csv", rows)

    def manifest(self, *models, task=None, **keys):
        tasks = [{"task": "custom", "source": "questions.csv"} | (task or {})]
        return write_manifest(self.folder / "sweep.yaml", models, tasks, **keys)

    def run(self, *models, code=0, flags=("--json",), **keys):
        return self.cli("run", self.manifest(*models, **keys), "--out", self.out, *flags, code=code)

    def plan(self, *models, flags=("--json",), **keys):
        return self.cli("plan", self.manifest(*models, **keys), "--out", self.out, *flags)

    def score(self, *flags):
        return self.cli("score", self.out, *flags, code=None)

    def start(self, manifest, ulimit=None):
        """The command in a process of its own."""
        command = [sys.executable, "-m", "ai4fire", "run", manifest, "--out", self.out, "--json"]
        if ulimit:  # through a shell: `preexec_fn` can deadlock once JAX has started its threads
            command = ["sh", "-c", f'ulimit {ulimit} && exec "$@"', "sh", *command]
        self.children.append(subprocess.Popen(command, stdout=-1, stderr=-1, encoding="utf-8"))
        return self.children[-1]

    def attempts(self, system="m", task="custom"):
        with Run(self.out) as run:
            return list(run.attempts(task, system))

    def replies(self):
        with Run(self.out) as run:
            return [run.reply(key) for key in sorted(run.call_keys())]
