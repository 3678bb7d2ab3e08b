"""A generated run of the paper's size, for benchmarks and screenshots: `python generated_sweep.py FOLDER [MODELS]`.

Items are copies of each task's generated sample. No model is asked: a reply is the reference answer plus noise.
"""

import json
import math
import random
import sys
from dataclasses import replace
from pathlib import Path

from ai4fire.api.running import resolve
from ai4fire.data.hashing import chance, digest, to_json
from ai4fire.models.replies import Reply
from ai4fire.running.building import build_entry
from ai4fire.running.questions import Script
from ai4fire.store.schema import Attempt, System
from ai4fire.store.writer import RunWriter

ITEMS = {"staffing": 300, "danger": 386, "smoke": 224, "aerial": 408, "sql": 156}
VISION_TASKS, VISION_SHARE = ("smoke", "aerial"), 16 / 35
ARMS = ("bare", "grounded")
MAKERS = ("alder", "birch-labs", "cedar", "douglas-fir-research", "elm")
SIZES = ("8b", "32b-instruct", "mini", "pro", "235b-a22b-thinking", "flash", "large-2")
WORDS = (
    "the wind humidity fuel slope crews containment acres forecast ridge evening drought recent similar days suggest "
    "likely modest rise fall steady because although given report shows little change heat plume haze cloud frame "
    "terrain canopy moisture record season above below normal estimate uncertain pattern growth perimeter"
)


def generate(folder, models=35):
    """Write the run, and return its number of replies."""
    manifest, folder = resolve(None, folder, task=list(ITEMS), source="sample")
    names = [f"generated/{MAKERS[n % 5]}-{n // 35 + 1}-{SIZES[n % 7]}" for n in range(models)]
    replies = 0
    with RunWriter(folder) as run:
        run.log_invocation(manifest.model_dump(mode="json", exclude_defaults=True))
        for entry in manifest.tasks:
            built = _grown(build_entry(manifest, entry, None), ITEMS[entry.task])
            built.store(run)
            questions = _questions(run, built)
            for name in names[: math.ceil(models * VISION_SHARE)] if entry.task in VISION_TASKS else names:
                _answer(run, entry.task, name, questions)
                replies += len(questions)
    return replies


def _grown(built, size):
    """Each round of copies has clusters of its own."""
    originals = [(built.items[n % len(built.items)], n // len(built.items)) for n in range(size)]
    items = [
        replace(
            item,
            id=f"{item.id}-{copy}",
            cluster=f"{item.cluster}-{copy}",
            meta=item.meta | {key: f"{item.meta[key]}-{copy}" for key in {"sequence"} & item.meta.keys()},
        )
        for item, copy in originals
    ]
    answered = [
        (system, [said[item.id]._replace(item_id=f"{item.id}-{copy}") for item, copy in originals if item.id in said])
        for system, attempts in built.answered
        for said in [{attempt.item_id: attempt for attempt in attempts}]
    ]
    return replace(built, items=items, asked=items, answered=answered)


def _questions(run, built):
    """(item, arm, request hash, tokens, the tool loop's second request or None), with the requests stored."""
    script, questions = Script(built), []

    def store(request):
        run.db.execute("INSERT OR IGNORE INTO requests VALUES (?, ?)", [digest(request), to_json(request)])
        return digest(request)

    for item in built.items:
        for arm in filter(lambda arm: script.asks(item, arm), ARMS):
            request = script.steps(item, arm)[0].request
            request["messages"].append({"role": "user", "content": f"Generated case {digest(item.id)[:6]}."})
            follow_up = None
            if "tools" in request:
                asked = {"role": "assistant", "content": None, "tool_calls": [_tool_call(item)]}
                result = {"role": "tool", "tool_call_id": "call_0", "content": f"value\n{item.answer}"}
                follow_up = store(request | {"messages": [*request["messages"], asked, result]})
            questions.append((item, arm, store(request), len(to_json(request)) // 4, follow_up))
    return questions


def _tool_call(item):
    function = {"name": "query_fpafod", "arguments": to_json({"sql": item.meta["reference_query"]})}
    return {"id": "call_0", "type": "function", "function": function}


def _answer(run, task, name, questions):
    rng, words = random.Random(digest(task, name)), WORDS.split()
    skill = chance(name, "skill")
    price = None if chance(name, "local") < 0.1 else 10 ** (2 * skill + chance(name, "price") - 7.5)
    trouble = 0.09 if chance(name, "trouble") < 0.1 else 0.004
    level = {"bare": skill, "grounded": min(1.0, max(0.0, skill + rng.gauss(0.08, 0.15)))}
    settings = {"model": name, "params": {"temperature": 0, "max_tokens": 1536}}
    run.put_system(System(task, name, "simulated", settings, digest(name), {"served": [name]}))
    attempts, calls = [], []

    def call(request, tokens, **said):
        usage = {"prompt_tokens": tokens, "completion_tokens": len(said.get("text", "")) // 4 + 20}
        cost = price and price * (tokens + 4 * usage["completion_tokens"])
        reply = Reply(served_model=name, usage=usage, params=settings["params"], cost_usd=cost, **said)
        calls.append((digest(name, request), name, request, name, cost, to_json(reply)))
        return calls[-1][0]

    for item, arm, request, tokens, follow_up in questions:
        reasoning = " ".join(rng.choices(words, k=rng.randint(25, 70))).capitalize() + "."
        text, luck = _reply(task, item, arm, level[arm], reasoning, rng), rng.random()
        cut_off = luck < trouble
        text = reasoning[: len(reasoning) // 2] if cut_off else reasoning if luck < 1.5 * trouble else text
        keys, facts = [], None
        if follow_up:
            keys.append(call(request, tokens, tool_calls=[_tool_call(item)], finish_reason="tool_calls"))
            made = {"arguments": {"sql": item.meta["reference_query"]}, "result": f"value\n{item.answer}"}
            facts = {"tool_calls": [{"name": "query_fpafod", **made}]}
        finish = "length" if cut_off else "stop"
        keys.append(call(follow_up or request, tokens, text=text, cut_off=cut_off, finish_reason=finish))
        outcome = {"text": text, "cut_off": cut_off, "facts": facts, "calls": keys, "prompt": request[:16]}
        attempts.append(Attempt(task, name, arm, item.id, **outcome))
    run.put_attempts(attempts)
    run.db.executemany("INSERT OR REPLACE INTO calls VALUES (?, ?, ?, ?, ?, ?)", calls)


def _reply(task, item, arm, skill, reasoning, rng):
    # Some items are hard for every model, as real ones are.
    right = 0.5 * rng.random() + 0.5 * chance(item.id) < 0.5 + 0.25 * skill
    if task == "sql":
        known = rng.random() < (0.7 + 0.3 * skill if arm == "grounded" else 0.15 * skill)
        guess = rng.choice(item.inputs["options"] or [rng.randint(1, 5000), "unknown"])
        return f"{reasoning}\nANSWER: {item.answer if known else guess}"
    if task == "staffing":
        guess = item.inputs["personnel_today"] * math.exp(rng.gauss(0, 0.13 - 0.11 * skill))
        said = {"personnel": round(0.8 * guess + 0.2 * item.answer)}
    elif task == "danger":
        said = {"probability": round(1 / (1 + math.exp(1.5 - (0.5 + 2.5 * skill) * item.answer - rng.gauss(0, 1))), 2)}
    elif task == "smoke":
        said = {"smoke": item.answer == right}
    else:
        said = {"answer": item.answer if right else rng.choice(item.inputs["options"]), "applicability_score": 0.8}
    text = json.dumps(said | {"reasoning": reasoning})
    return f"```json\n{text}\n```" if rng.random() < 0.3 else text


if __name__ == "__main__":
    print(f"{generate(Path(sys.argv[1]), *map(int, sys.argv[2:])):,} generated replies")
