"""The calls, tokens and cost that remain, without sending anything."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from ai4fire.data.hashing import digest
from ai4fire.models.prices import billed_tokens, cost_at_most, price_of
from ai4fire.models.requests import call_key, input_tokens
from ai4fire.models.settings import output_cap
from ai4fire.running.agenda import Agenda, Job
from ai4fire.store.reader import Run

GUESSED_OUTPUT_TOKENS = 300  # until the run holds replies of this model to this task
USUAL_TOOL_CALLS = 1
TOKENS_PER_TOOL_RESULT = 1_000
REPLIES_SAMPLED = 200


class _Call(NamedTuple):
    request_hash: str
    shared: bool
    tokens: int
    tokens_at_most: int
    tool_budget: int


def plan_rows(agendas: Sequence[Agenda], run: Run | None) -> Iterator[dict[str, Any]]:
    """A row per model and task. A cost that is not known is None."""
    stored = run.call_keys() if run else set()
    questions = {(q.script.label, q.arm, q.item.id): q for agenda in agendas for q, *_ in agenda.jobs}

    @cache
    def calls_of(label: str, arm: str, item_id: str) -> list[_Call]:
        question = questions[label, arm, item_id]
        return [
            _Call(digest(request), shared, input_tokens(request), input_tokens(request, at_most=True), budget)
            for prompt, request, shared in question.script.steps(question.item, arm)
            for budget in [prompt.max_tool_calls * bool(prompt.tools)]
        ]

    for agenda in agendas:
        identity = agenda.model.identity
        for label, system in agenda.systems.items():
            jobs = [job for job in agenda.jobs if job.question.script.label == label]
            remaining = {}
            for job in jobs:
                item_id = job.question.item.id
                for call in calls_of(label, job.question.arm, item_id):
                    key = call_key(identity, call.request_hash, None if call.shared else item_id, job.repeat, job.cap)
                    if key not in stored or call.tool_budget:
                        remaining[key] = call
            row = {"system": system.name, "task": label, "answers": len(jobs)}
            note = "; ".join(agenda.described(system).notes) or None
            yield (
                row
                | _totals(agenda, jobs, list(remaining.values()), _seen_output(run, label, system.name))
                | {"note": note}
            )


def _totals(agenda: Agenda, jobs: Sequence[Job], calls: Sequence[_Call], seen: float | None) -> dict[str, Any]:
    cap = max((job.cap or 0 for job in jobs), default=0) or output_cap(agenda.model.request_params)
    usual = min(GUESSED_OUTPUT_TOKENS if seen is None else seen, cap or float("inf"))
    turns = [1 + min(call.tool_budget, USUAL_TOOL_CALLS) for call in calls]
    sent = sum(call.tokens * n + (n - 1) * usual for call, n in zip(calls, turns, strict=True))
    price, most_turns = price_of(agenda.model), sum(1 + call.tool_budget for call in calls)
    row = {"calls": sum(turns), "calls_at_most": most_turns, "input_tokens": round(sent)}
    row["output_tokens"] = round(sum(turns) * usual)
    if not price:
        return row | dict.fromkeys(("cost_usd", "cost_usd_at_most"), None if calls else 0.0)
    growth = TOKENS_PER_TOOL_RESULT + usual
    most_sent = sum((call.tokens_at_most + call.tool_budget * growth / 2) * (1 + call.tool_budget) for call in calls)
    return row | {
        "cost_usd": (row["input_tokens"] * price.input + row["output_tokens"] * price.output) / 1e6,
        "cost_usd_at_most": cost_at_most(price, most_sent, most_turns * cap) if cap else None,
    }


def _seen_output(run: Run | None, label: str, system: str) -> float | None:
    if not run:
        return None
    keys = [key for attempt in run.attempts(label, system) for key in attempt.calls][:REPLIES_SAMPLED]
    outputs = [billed_tokens(usage)[1] for key in keys if (usage := (run.reply(key) or {}).get("usage"))]
    return sum(outputs) / len(outputs) if outputs else None
