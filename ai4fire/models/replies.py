"""A model's reply as it is stored, whichever way it came."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

CUT_OFF = frozenset({"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"})
ECHOED = ("thinking_blocks", "reasoning_details", "reasoning_items")

_TAG = re.compile(r"<(/?)(?:think|thinking|reasoning)>|\[(/?)THINK\]", re.I)


@dataclass(slots=True)
class Reply:
    text: str = ""
    reasoning: str = ""
    tool_calls: list[dict[str, Any]] = field(default_factory=list)  # in OpenAI's form
    echo: dict[str, Any] = field(default_factory=dict)  # signed thinking, which the provider wants back next turn
    finish_reason: str | None = None  # the provider's own word
    cut_off: bool = False
    served_model: str | None = None
    usage: dict[str, Any] | None = None
    params: dict[str, Any] = field(default_factory=dict)  # as really sent
    cost_usd: float | None = None
    latency_s: float = 0.0
    time: float = 0.0  # of arrival, in seconds since 1970


def split_reasoning(text: str) -> tuple[str, str]:
    """(answer, reasoning). A block left open runs to the end; a lone closing tag ends one that the prompt opened."""
    if "<" not in text and "[" not in text:
        return text, ""
    said: list[str] = []
    thought: list[str] = []
    start, thinking = 0, False
    for tag in _TAG.finditer(text):
        closes = bool(tag[1] or tag[2])
        if closes and not thinking:
            thought += said
            said = []
        (thought if thinking or closes else said).append(text[start : tag.start()])
        start, thinking = tag.end(), not closes
    if not start:
        return text, ""
    (thought if thinking else said).append(text[start:])
    return "".join(said).lstrip(), "\n".join(thought).strip()


def read_completion(completion: Mapping[str, Any]) -> Reply:
    """From a chat completion in OpenAI's form. Any other raises ValueError, or an error of look-up or type."""
    choice = completion["choices"][0]
    message = choice["message"]
    content, apart = message.get("content") or message.get("refusal") or "", []
    if isinstance(content, list):
        apart = [str(part.get("thinking", "")) for part in content if part.get("type") == "thinking"]
        content = "".join(part.get("text") or "" for part in content if part.get("type", "text") == "text")
    text, tagged = split_reasoning(_storable(str(content)))
    apart += [str(message.get("reasoning_content") or message.get("reasoning") or ""), tagged]
    native = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
    finish = native or choice.get("native_finish_reason") or choice.get("finish_reason")
    if "error" in (finish, choice.get("finish_reason")):
        raise ValueError("the provider failed halfway through the reply")
    usage = completion.get("usage")
    return Reply(
        text=text,
        reasoning=_storable("\n".join(filter(None, apart))),
        tool_calls=[_storable_json({**call}) for call in message.get("tool_calls") or ()],
        echo={name: _storable_json(message[name]) for name in ECHOED if message.get(name)},
        finish_reason=finish and str(finish),
        cut_off=choice.get("finish_reason") in CUT_OFF or str(finish).lower() in CUT_OFF,
        served_model=str(completion["model"]) if completion.get("model") else None,
        usage=usage if isinstance(usage, dict) and usage.get("prompt_tokens") else None,
    )


def _storable(text: str) -> str:
    """A reply cut inside an emoji holds half a surrogate pair, which no UTF-8 file can."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _storable_json(value: object) -> Any:
    return json.loads(_storable(json.dumps(value, ensure_ascii=False)))
