"""What a model costs and can do. The list is the one that ships with litellm, read without importing litellm."""

from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import orjson

from ai4fire.models.settings import Model, Price

_LISTED_PRICES = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cached_input": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
    "reasoning": "output_cost_per_reasoning_token",
}


@cache
def catalogue() -> dict[str, dict[str, Any]]:
    package = find_spec("litellm")
    assert package and package.origin
    listed = orjson.loads(Path(package.origin).with_name("model_prices_and_context_window_backup.json").read_bytes())
    return {name: entry for name, entry in listed.items() if entry.get("mode") in ("chat", "responses")}


def listing(model: Model) -> dict[str, Any]:
    """The model's entry, by exact name only: litellm's own look-up prices unlisted relatives at 0."""
    if model.endpoint or model.simulated:
        return {}
    name = model.model.replace("/converse/", "/").replace("/responses/", "/")
    provider, _, bare = name.partition("/")
    entry = catalogue().get(bare, {})
    return catalogue().get(name) or (entry if entry.get("litellm_provider", "").startswith(provider) else {})


def price_of(model: Model) -> Price | None:
    if model.price or model.simulated:
        return model.price or Price(input=0, output=0)
    entry = listing(model)
    listed = {ours: entry[theirs] * 1e6 for ours, theirs in _LISTED_PRICES.items() if entry.get(theirs)}
    # The list holds 0 for some models that are billed in other units.
    return Price(**listed) if {"input", "output"} <= listed.keys() else None


def billed_tokens(usage: Mapping[str, Any]) -> tuple[int, int]:
    """(input, output). Some providers count reasoning inside `completion_tokens` and some beside it."""
    prompt, completion = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
    reasoning = _reasoning(usage)
    return prompt, max(completion + reasoning * (reasoning > completion), _count(usage, "total_tokens") - prompt)


def cost(price: Price, usage: Mapping[str, Any]) -> float:
    prompt, output = billed_tokens(usage)
    read = _count(usage.get("prompt_tokens_details"), "cached_tokens") or _count(usage, "prompt_cache_hit_tokens")
    written, reasoning = _count(usage, "cache_creation_input_tokens"), _reasoning(usage)
    inputs = ((max(prompt - read - written, 0), None), (read, price.cached_input), (written, price.cache_write))
    outputs = ((output - reasoning, None), (reasoning, price.reasoning))
    dollars = sum(tokens * (price.input if rate is None else rate) for tokens, rate in inputs)
    return (dollars + sum(tokens * (price.output if rate is None else rate) for tokens, rate in outputs)) / 1e6


def cost_at_most(price: Price, input_tokens: float, output_tokens: float) -> float:
    dearest_input = max(price.input, price.cache_write or 0, price.cached_input or 0)
    return (input_tokens * dearest_input + output_tokens * max(price.output, price.reasoning or 0)) / 1e6


def _reasoning(usage: Mapping[str, Any]) -> int:
    return _count(usage.get("completion_tokens_details"), "reasoning_tokens") or _count(usage, "reasoning_tokens")


def _count(usage: object, name: str) -> int:
    count = usage.get(name) if isinstance(usage, dict) else None
    return int(count) if isinstance(count, int | float) and count > 0 else 0
