"""The installed tasks, in the terminal."""

from collections.abc import Sequence
from textwrap import fill, indent

from ai4fire.data.hashing import to_json
from ai4fire.reporting.terminal import say
from ai4fire.task import Inputs


def _line(label: str, text: str) -> None:
    say(fill(f"{label}: {text}" if text else label, 118, initial_indent="  ", subsequent_indent="      "))


def print_tasks(tasks: Sequence[Inputs]) -> None:
    for task in tasks:
        say(f"{task['task']}: {task['question']}")
        _line("arms", ", ".join(task["arms"]))
        _line("source", f"{task['source']}. {task['terms']}".strip())
    say("\n`ai4fire tasks TASK` shows a task's options, metrics and an example prompt.")


def print_task(task: Inputs) -> None:
    say(f"{task['task']} (version {task['version']}): {task['question']}\n\nSource")
    _line(task["source"], task["terms"])
    _line("`ai4fire fetch` downloads it. " * task["downloadable"] + task["how"], "")
    _line("clusters", f"by {task['cluster']}")
    options = {f"{name} = {to_json(each['default'])}": each["about"] for name, each in task["options"].items()}
    sections = {
        "Arms": task["arms"],
        "Options": options,
        "Metrics": task["metrics"],
        "Comparators": task["comparators"],
    }
    for title, entries in sections.items():
        if entries:
            say(f"\n{title}")
        for name, about in entries.items():
            _line(name, about)
    if task["example"]:
        say(f"\nExample prompt, from generated sample data\n{indent(task['example'], '  | ', lambda _: True)}")
