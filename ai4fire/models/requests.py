"""A request as it is hashed and stored: OpenAI's messages and tools, with images by reference."""

import asyncio
import base64
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ai4fire.data.hashing import digest, to_json
from ai4fire.data.images import image_path

Message = dict[str, Any]
Request = dict[str, Any]  # `messages`, and `tools` where any are offered

# (usually, at most). No tokenizer makes more than a token of a byte.
TOKENS_PER_BYTE = (0.27, 1.0)
TOKENS_PER_IMAGE = (1_100, 8_000)
TOKENS_ADDED = (0, 100)  # by the chat template; several times that for its instructions on tools


def call_key(identity: str, request_hash: str, item_id: str | None, repeat: int, cap: int | None = None) -> str:
    """`item_id` is None for a shared call, and `cap` is set where a truncated call is asked again."""
    return digest(identity, request_hash, item_id, repeat, cap)


def _parts(request: Request) -> Iterator[dict[str, Any]]:
    for message in request["messages"]:
        if isinstance(message["content"], list):
            yield from message["content"]


def images_in(request: Request) -> list[str]:
    return [part["image_url"]["url"] for part in _parts(request) if part["type"] == "image_url"]


def text_of(message: Message) -> str:
    content = message["content"]
    if not isinstance(content, list):
        return content or ""
    return "\n".join(part["text"] if part["type"] == "text" else f"[{part['image_url']['url']}]" for part in content)


def input_tokens(request: Request, *, at_most: bool = False) -> int:
    size, images = len(to_json(request).encode()), len(images_in(request))
    added = TOKENS_ADDED[at_most] * (6 if "tools" in request else 1)
    return round(size * TOKENS_PER_BYTE[at_most] + images * TOKENS_PER_IMAGE[at_most] + added)


@lru_cache(maxsize=64)
def _data_url(reference: str) -> str:
    path = image_path(reference)
    return f"data:image/{path.suffix[1:]};base64,{base64.b64encode(path.read_bytes()).decode()}"


async def with_images(request: Request) -> Request:
    """The request as it is sent. Files are read off the event loop."""
    if not (references := images_in(request)):
        return request
    urls = await asyncio.to_thread(lambda: {reference: _data_url(reference) for reference in references})

    def filled(part: dict[str, Any]) -> dict[str, Any]:
        return part if part["type"] == "text" else part | {"image_url": {"url": urls[part["image_url"]["url"]]}}

    messages = [
        message | {"content": list(map(filled, message["content"]))}
        if isinstance(message["content"], list)
        else message
        for message in request["messages"]
    ]
    return request | {"messages": messages}
