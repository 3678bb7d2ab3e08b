"""An OpenAI-compatible server, through aiohttp."""

import json
from functools import cached_property
from typing import Any

import aiohttp
import orjson
from yarl import URL

from ai4fire.models.failures import Cause, Failure, http_failure
from ai4fire.models.replies import Reply, read_completion
from ai4fire.models.requests import Request, with_images
from ai4fire.models.secrets import read_key, scrubber
from ai4fire.models.settings import Model
from ai4fire.task import Task

MAX_REPLY_BYTES = 16 * 2**20


class Endpoint:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._key = read_key(model.api_key_env, model.system)
        self._scrub_error, self._scrub_reply = scrubber(self._key, shortest=6), scrubber(self._key, shortest=12)
        base = URL(model.endpoint or "")
        self._url = (base / "chat/completions").with_query(base.query)

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self._key}"} if self._key else {})
        return aiohttp.ClientSession(
            headers=headers,
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=self._model.timeout),
        )

    async def send(self, request: Request, params: dict[str, Any], task: Task) -> Reply:
        sent = dict(params)
        headers = sent.pop("extra_headers", None)
        sent |= sent.pop("extra_body", {})
        body = orjson.dumps({**sent, "model": self._model.model, **await with_images(request)})
        try:
            async with self._session.post(self._url, data=body, headers=headers, allow_redirects=False) as response:
                text = await _read(response)
        except aiohttp.ClientConnectorError as error:
            raise Failure(Cause.UNREACHABLE, f"no connection to {self._model.endpoint} ({error})") from None
        except TimeoutError:
            raise Failure(Cause.LOST, f"no reply in {self._model.timeout:g} s") from None
        except aiohttp.ClientError as error:
            raise Failure(Cause.LOST, f"the connection broke ({type(error).__name__})") from None
        if response.status != 200:
            raise http_failure(response.status, self._scrub_error(text), response.headers)
        try:
            reply = read_completion(json.loads(self._scrub_reply(text)))
        except ValueError, LookupError, TypeError, AttributeError, RecursionError:
            raise Failure(Cause.LOST, f"the reply is no chat completion: {self._scrub_error(text)}") from None
        reply.params = sent
        return reply

    async def close(self) -> None:
        await self._session.close()


async def _read(response: aiohttp.ClientResponse) -> str:
    body = bytearray()
    while chunk := await response.content.readany():
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            raise Failure(Cause.REFUSED, f"the reply is larger than {MAX_REPLY_BYTES >> 20} MB")
    return body.decode(errors="replace")
