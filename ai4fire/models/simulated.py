"""The built-in simulated model. It sees the request and nothing else; each task's `Sample` gives it a way to answer."""

import asyncio
from typing import Any

from ai4fire.data.hashing import chance, to_json
from ai4fire.data.images import image_path
from ai4fire.models.failures import Cause, Failure
from ai4fire.models.replies import Reply
from ai4fire.models.requests import Request, images_in, input_tokens, text_of
from ai4fire.models.settings import SIMULATED, Model
from ai4fire.task import Seen, Task


class Simulated:
    def __init__(self, model: Model) -> None:
        self._name = model.system

    async def send(self, request: Request, params: dict[str, Any], task: Task) -> Reply:
        if not task.sample:
            raise Failure(Cause.REFUSED, f"the task {task.name} has no simulated model")
        text = "\n\n".join(text_of(message) for message in request["messages"] if message["role"] != "tool")
        tools = [tool["function"]["name"] for tool in request.get("tools", ())]
        results = [message["content"] for message in request["messages"] if message["role"] == "tool"]
        seen = Seen(text, [*map(image_path, images_in(request))], tools, results, chance(self._name, text))
        try:
            said = await asyncio.to_thread(task.sample.reply, seen) if seen.images else task.sample.reply(seen)
        except LookupError, AttributeError, TypeError, ValueError:  # a user's own template
            said = "I cannot tell: the simulated model knows only this task's own prompts."
        usage = {"prompt_tokens": input_tokens(request), "completion_tokens": len(str(said)) // 4 + 1}
        reply = Reply(served_model=SIMULATED, usage=usage, params=params, finish_reason="stop")
        if isinstance(said, str):
            reply.text = said
        else:
            function = {"name": tools[0], "arguments": to_json(said)}
            reply.tool_calls = [{"id": f"call_{len(results)}", "type": "function", "function": function}]
        return reply

    async def close(self) -> None:
        """Nothing is open."""
