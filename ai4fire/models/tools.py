"""The tool loop, for any task: native tool calls, or calls written as text for models without them."""

import ast
import json
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ai4fire.data.hashing import to_json
from ai4fire.models.replies import Reply
from ai4fire.models.requests import Message, Request
from ai4fire.task import Inputs, Prompt, Tool

SPENT = "You have no tool calls left. Give your final answer now."
HOW_TO_CALL = """You can use these tools:
{tools}

To use one, write this block and stop. The result comes in the next message.
```tool_call
{{"name": "the tool's name", "arguments": {{"an argument": "its value"}}}}
```
When you have what you need, answer without such a block."""

_WRITTEN = re.compile(r"(?:```tool_(?:call|code)\b|<tool_call>)(.*?)(?:```|</tool_call>|\Z)", re.S)


@dataclass
class ToolCall:
    name: str
    arguments: dict[str, Any] | None  # None if they could not be read
    native: dict[str, Any] | None = None
    result: str = ""


Turn = tuple[Reply, list[ToolCall]]


async def tool_loop(
    prompt: Prompt,
    messages: list[Message],
    ask: Callable[[Request], Awaitable[Reply]],
    use: Callable[[str, Inputs], Awaitable[str]],
    *,
    native: bool,
) -> tuple[Reply, list[ToolCall]]:
    """Ask until the model answers or has used its calls. Returns its last reply, and the calls that were run."""
    turns: list[Turn] = []
    made: list[ToolCall] = []
    while (left := prompt.max_tool_calls - len(made)) > 0:
        reply = await ask(opening(prompt, messages, turns, native=native))
        calls = [] if reply.cut_off else (_native_calls(reply) or _written_calls(reply.text, prompt.tools))[:left]
        if not calls:
            return reply, made
        for call in calls:
            call.result = _fault(call, prompt.tools) or await use(call.name, call.arguments or {})
        turns.append((reply, calls))
        made += calls
    # Some providers refuse a history of tool calls when no tool is on offer, so the last turn gets it as text.
    history = [*messages, *_as_text(turns)]
    history[-1] = history[-1] | {"content": f"{history[-1]['content']}\n\n{SPENT}"}
    return await ask({"messages": history}), made


def opening(prompt: Prompt, messages: list[Message], turns: Sequence[Turn] = (), *, native: bool = True) -> Request:
    """The request that offers the prompt's tools, if it has any, after the turns so far."""
    if not prompt.tools:
        return {"messages": messages}
    offered = [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in prompt.tools]
    if native:
        tools = [{"type": "function", "function": tool} for tool in offered]
        return {"messages": [*messages, *_as_native(turns)], "tools": tools}
    system = [message["content"] for message in messages[:-1]]
    system.append(HOW_TO_CALL.format(tools="\n".join(map(to_json, offered))))
    return {"messages": [{"role": "system", "content": "\n\n".join(system)}, messages[-1], *_as_text(turns)]}


def _fault(call: ToolCall, tools: Sequence[Tool]) -> str | None:
    if call.arguments is None:
        return "Error: the call could not be read. Give the tool's name, and its arguments as one JSON object."
    if all(tool.name != call.name for tool in tools):
        return f"Error: there is no such tool. The tools are: {', '.join(tool.name for tool in tools)}."
    return None


def _as_native(turns: Sequence[Turn]) -> list[Message]:
    history: list[Message] = []
    for reply, calls in turns:
        if not reply.tool_calls:
            history += _as_text([(reply, calls)])
            continue
        asked = [
            {"type": "function", **(call.native or {})}
            | {"function": {"name": call.name, "arguments": to_json(call.arguments or {})}}
            | {"id": (call.native or {}).get("id") or f"call_{len(history)}_{index}"}
            for index, call in enumerate(calls)
        ]
        history.append({"role": "assistant", "content": reply.text or None, "tool_calls": asked, **reply.echo})
        for call, sent in zip(calls, asked, strict=True):
            history.append({"role": "tool", "tool_call_id": sent["id"], "content": call.result})
    return history


def _as_text(turns: Sequence[Turn]) -> list[Message]:
    history = []
    for reply, calls in turns:
        # What follows a written call is the model's guess at its result.
        said = reply.text[: found.start()] if (found := _WRITTEN.search(reply.text)) else reply.text
        blocks = [f"```tool_call\n{to_json({'name': call.name, 'arguments': call.arguments})}\n```" for call in calls]
        history.append({"role": "assistant", "content": "\n".join([said.strip(), *blocks]).strip()})
        history.append({"role": "user", "content": "\n".join(f"```tool_output\n{call.result}\n```" for call in calls)})
    return history


def _native_calls(reply: Reply) -> list[ToolCall]:
    functions = [(call, call.get("function") or {}) for call in reply.tool_calls]
    return [ToolCall(str(each.get("name")), _object(each.get("arguments") or {}), call) for call, each in functions]


def _written_calls(text: str, tools: Sequence[Tool]) -> list[ToolCall]:
    calls = []
    for block in _WRITTEN.findall(text):
        if written := _object(block.strip().removeprefix("json")):
            calls.append(
                ToolCall(str(written.get("name")), _object(written.get("arguments", written.get("parameters"))))
            )
        else:
            calls.append(_python_call(block.strip(), tools) or ToolCall("", None))
    return calls


def _python_call(code: str, tools: Sequence[Tool]) -> ToolCall | None:
    """Gemma writes a call as Python, perhaps inside `print(...)`. It is parsed, never run."""
    names = {tool.name: list(tool.parameters.get("properties", ())) for tool in tools}
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Call) and (name := ast.unparse(node.func).rpartition(".")[2]) in names:
                given = [*zip(names[name], node.args, strict=False), *((kw.arg, kw.value) for kw in node.keywords)]
                return ToolCall(name, _object({key: ast.literal_eval(value) for key, value in given}))
    return None


def _object(value: object) -> dict[str, Any] | None:
    """A JSON object that can be stored, from text or from an object."""
    with suppress(ValueError, TypeError, RecursionError):
        value = json.loads(to_json(json.loads(value, strict=False) if isinstance(value, str) else value))
        return value if isinstance(value, dict) else None
    return None
