"""A loopback server that speaks the chat formats of OpenAI, Anthropic, Gemini and Bedrock."""

import asyncio
import inspect
import json
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field

from aiohttp import web


@dataclass
class Error:
    status: int
    message: str = "failed"
    headers: dict = field(default_factory=dict)


DROP = Error(0, "dropped")  # close the connection without a reply


@dataclass
class Server:
    root: str = ""
    requests: list = field(default_factory=list)  # bodies
    headers: list = field(default_factory=list)
    paths: list = field(default_factory=list)
    times: list = field(default_factory=list)
    active: int = 0
    most_active: int = 0

    @property
    def url(self):
        return f"{self.root}/v1"


def prompt_of(body):
    """The text of an OpenAI-style request's first user message."""
    content = next(message for message in body["messages"] if message["role"] == "user")["content"]
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _openai(body, said):
    calls = [
        {"id": f"call_{n}", "type": "function", "function": {"name": name, "arguments": _text(arguments)}}
        for n, (name, arguments) in enumerate(said.get("tool_calls", ()))
    ]
    message = {"role": "assistant", "content": said.get("text"), **said.get("message", {})}
    finish = said.get("finish", "tool_calls" if calls else "stop")
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": said.get("model", body["model"]),
        "choices": [
            {"index": 0, "message": message | ({"tool_calls": calls} if calls else {}), "finish_reason": finish}
        ],
        "usage": said.get("usage", {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}),
    }


def _text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _anthropic(body, said):
    calls = [
        {"type": "tool_use", "id": f"toolu_{n}", "name": name, "input": arguments}
        for n, (name, arguments) in enumerate(said.get("tool_calls", ()))
    ]
    thinking = [{"type": "thinking", "thinking": said["thinking"], "signature": "signed"}] if "thinking" in said else []
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": said.get("model", body["model"]),
        "content": thinking + (calls or [{"type": "text", "text": said["text"]}]),
        "stop_reason": said.get("finish", "tool_use" if calls else "end_turn"),
        "usage": said.get("usage", {"input_tokens": 100, "output_tokens": 10}),
    }


def _gemini(body, said):
    calls = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in said.get("tool_calls", ())]
    content = {"role": "model", "parts": calls or [{"text": said["text"]}]}
    return {
        "candidates": [{"content": content, "finishReason": said.get("finish", "STOP")}],
        "usageMetadata": said.get(
            "usage", {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
        ),
        "modelVersion": said.get("model", "gemini-served"),
    }


def _bedrock(body, said):
    calls = [
        {"toolUse": {"toolUseId": f"use_{n}", "name": name, "input": arguments}}
        for n, (name, arguments) in enumerate(said.get("tool_calls", ()))
    ]
    return {
        "output": {"message": {"role": "assistant", "content": calls or [{"text": said["text"]}]}},
        "stopReason": said.get("finish", "tool_use" if calls else "end_turn"),
        "usage": said.get("usage", {"inputTokens": 100, "outputTokens": 10, "totalTokens": 110}),
        "metrics": {"latencyMs": 1},
    }


def _responses(body, said):
    calls = [
        {"type": "function_call", "id": f"fc_{n}", "call_id": f"call_{n}", "name": name, "arguments": _text(arguments)}
        for n, (name, arguments) in enumerate(said.get("tool_calls", ()))
    ]
    text = {"type": "output_text", "text": said.get("text"), "annotations": []}
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]}
    thinking = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "signed"}
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": said.get("model", body["model"]),
        "status": "incomplete" if "finish" in said else "completed",
        "incomplete_details": {"reason": said["finish"]} if "finish" in said else None,
        "output": [thinking] * ("thinking" in said) + (calls or [message]),
        "usage": said.get("usage", {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}),
    }


FORMATS = {
    "/chat/completions": _openai,
    "/responses": _responses,
    "/messages": _anthropic,
    ":generateContent": _gemini,
    "/converse": _bedrock,
}


@contextmanager
def serve(answer):
    """`answer(body)`, plain or async, gives the reply's text, `Error`, `DROP`, raw bytes, or a dict with any of
    `text`, `tool_calls` [(name, arguments)], `finish`, `usage`, `model` and `message`."""
    server = Server()

    async def handle(request):
        body = await request.json()
        server.requests.append(body)
        server.headers.append(dict(request.headers))
        server.paths.append(request.path_qs)
        server.times.append(time.monotonic())
        server.active += 1
        server.most_active = max(server.most_active, server.active)
        try:
            said = answer(body)
            said = await said if inspect.isawaitable(said) else said
        finally:
            server.active -= 1
        shape = next((shape for ending, shape in FORMATS.items() if request.path.endswith(ending)), None)
        if said is DROP:
            request.transport and request.transport.abort()
            return web.Response()
        if isinstance(said, bytes):
            return web.Response(body=said, content_type="application/json")
        if isinstance(said, Error) or not shape:
            said = said if shape else Error(404, "no such route")
            return web.json_response({"error": {"message": said.message}}, status=said.status, headers=said.headers)
        return web.json_response(shape(body, {"text": said} if isinstance(said, str) else said))

    async def start():
        app = web.Application(client_max_size=2**27)
        app.router.add_post("/{path:.*}", handle)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        server.root = f"http://127.0.0.1:{runner.addresses[0][1]}"
        return runner

    loop = asyncio.new_event_loop()
    runner = loop.run_until_complete(start())
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield server
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
