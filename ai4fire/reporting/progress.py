"""A sweep in the terminal: a progress bar per model, and then what each one cost and left undone."""

import logging
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from ai4fire.errors import some
from ai4fire.reporting.terminal import dollars, plain, print_table, say
from ai4fire.running.conversation import Progress

log = logging.getLogger("ai4fire")
LINE_EVERY_S = 30  # where there is no terminal to draw on


def _state(model: Progress) -> str:
    failed = f", {model.failed:,} failed" * bool(model.failed)
    return f"{model.done:,}/{model.total:,}{failed}, cost {dollars(model.cost_usd)}"


def _together(models: Collection[Progress]) -> Progress:
    total, done, failed = (sum(getattr(model, name) for model in models) for name in ("total", "done", "failed"))
    return Progress(f"all {len(models)} models", total, done, failed, cost_usd=sum(each.cost_usd for each in models))


@contextmanager
def progress_bars(models: Collection[Progress]) -> Iterator[Callable[[], None]]:
    """Yields the function that redraws them: all models together, then those at work, as far as there is room."""
    from rich import progress
    from rich.console import Console

    console, last_line, announced = Console(stderr=True), time.monotonic(), set[str]()
    drawn = console.is_terminal or console.is_jupyter
    name, state = (progress.TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[state]}"))
    columns = (name, progress.BarColumn(console.width // 8), state, progress.TimeRemainingColumn(compact=True))
    bars = progress.Progress(*columns, console=console, auto_refresh=False, transient=True)
    width = console.width // 3  # the end of a model's name tells most
    ids = [
        bars.add_task(plain(model.system)[-width:], state="", visible=False) for model in (_together(models), *models)
    ]

    def refresh() -> None:
        nonlocal last_line
        working = [model for model in models if model.done < model.total and not model.problems]
        for model in models:
            if model.problems and working and model.system not in announced:
                announced.add(model.system)
                log.warning("%s %s. The others go on.", model.system, model.problems[0].rstrip("."))
        whole = _together(models)
        shown = ([whole] * (len(models) > 1) + working)[: console.height - 2]
        for id, model in zip(ids, (whole, *models), strict=True):
            left = sum(each.total - each.done - each.failed for each in (working if model is whole else [model]))
            bars.update(id, total=model.done + left, completed=model.done, state=_state(model), visible=model in shown)
        if drawn:
            bars.refresh()
        elif time.monotonic() > last_line + LINE_EVERY_S:
            last_line = time.monotonic()
            for model in shown[:1]:
                log.info("%s: %s", model.system, _state(model))

    with bars if drawn else nullcontext():
        yield refresh


def log_outcomes(models: Collection[Progress]) -> None:
    for model in models:
        cost = f", cost {dollars(model.cost_usd)}" * bool(model.sent)
        counts = f"{model.done:,} of {model.total:,} replies stored; {model.sent:,} new calls"
        log.info("%s: %s%s.", model.system, counts, cost)
        for problem in model.problems:
            log.warning("%s %s.", model.system, problem.rstrip("."))


def print_plan(rows: Sequence[dict[str, Any]], budget: float | None, spent: float) -> None:
    counts = ("answers", "calls", "input_tokens", "output_tokens")
    costs = ("cost_usd", "cost_usd_at_most")
    total = {key: sum(row[key] or 0 for row in rows) for key in (*counts, *costs)}
    unknown = sorted({row["system"] for row in rows if row["cost_usd"] is None})
    body = [
        [row["system"], row["task"], *(f"{row[key]:,}" for key in counts), *(dollars(row[key]) for key in costs)]
        for row in rows
        if row["answers"] or not row["note"]
    ]
    sums = [dollars(total[key]) + " + unknown" * any(row[key] is None for row in rows) for key in costs]
    if unknown and not total["cost_usd"]:
        sums = ["unknown"] * 2
    header = ["system", "task", "answers", "calls", "input tokens", "output tokens", "cost", "cost at most"]
    print_table(header, [*body, ["total", "", *(f"{total[key]:,}" for key in counts), *sums]])
    say("\nTokens and cost are estimates; 'at most' has every reply run to its output cap. Nothing was sent.")
    noted: dict[tuple[str, str], list[str]] = {}
    for row in filter(lambda row: row["note"], rows):
        noted.setdefault((row["task"], row["note"]), []).append(row["system"])
    for (task, note), systems in noted.items():
        say(f"{task}: {some(systems, most=3)}{': each' * (len(systems) > 1)} {note}.")
    if unknown:
        say(f"No price is known for {some(unknown)}. Set `price` in the manifest; a budget requires it.")
    if budget is not None:
        short = " That is likely too little to finish." * (spent + total["cost_usd"] > budget)
        say(f"The budget is {dollars(budget)}, of which {dollars(spent)} is spent.{short}")
