"""Every hosted provider, through litellm. Importing this takes seconds, so only a run with work to send does."""

import copy
import json
import logging
import os
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from ai4fire.errors import InputError, suggest
from ai4fire.models.failures import Cause, Failure, http_failure
from ai4fire.models.prices import catalogue
from ai4fire.models.replies import Reply, read_completion
from ai4fire.models.requests import Request, with_images
from ai4fire.models.secrets import read_key, scrubber
from ai4fire.models.settings import Model
from ai4fire.task import Task

# Unless told before its import, litellm fetches lists from the web, loads `.env` and asks for cloud metadata.
os.environ.update(
    LITELLM_OFFLINE_MODE="True",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
    LITELLM_MODE="PRODUCTION",
)
os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")

import litellm

logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)  # it warns on every request, and may quote a key
litellm.suppress_debug_info = True
litellm.disable_hf_tokenizer_download = True

_NOT_PARAMETERS = frozenset(
    {"model", "messages", "contents", "input", "instructions", "system", "system_instruction"}
    | {"tools", "toolConfig", "extra_headers"}
)
_CALLS: ContextVar[list[tuple[Any, dict[str, Any]]]] = ContextVar("calls")


class _Witness(litellm.CustomLogger):  # type: ignore[misc]
    """Hands a request the body that really goes out, and litellm's record, which will hold the raw reply."""

    def log_pre_api_call(self, model: str, messages: object, kwargs: dict[str, Any]) -> None:
        _CALLS.get([]).append((kwargs["additional_args"].get("complete_input_dict") or {}, kwargs))


litellm.input_callback.append(_Witness())


class Hosted:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._key = read_key(model.api_key_env, model.system)
        self._scrub_error, self._scrub_reply = scrubber(self._key, shortest=6), scrubber(self._key, shortest=12)
        _check(model, self._key)

    async def send(self, request: Request, params: dict[str, Any], task: Task) -> Reply:
        calls: list[tuple[Any, dict[str, Any]]] = []
        _CALLS.set(calls)
        try:
            response = await litellm.acompletion(
                model=self._model.model,
                api_key=self._key,
                api_base=self._model.address,
                timeout=self._model.timeout,
                max_retries=0,
                drop_params=False,
                **copy.deepcopy(await with_images(request) | params),  # some routes edit their arguments
            )
        except Exception as error:  # its errors share no base class
            raise self._failure(error) from None
        completion = self._scrub_reply(json.dumps(response.model_dump(warnings=False), default=str))
        try:
            reply = read_completion(json.loads(completion))
        except ValueError, LookupError:
            raise Failure(Cause.LOST, "the reply holds no finished choice") from None
        if calls:
            _restore(reply, *calls[-1])
        return reply

    def _failure(self, error: Exception) -> Failure:
        text = self._scrub_error(str(error)).partition("Traceback (most recent")[0]
        causes = _chain(error)
        if any("ConnectorError" in name or name == "ConnectError" for name in causes):
            return Failure(Cause.UNREACHABLE, f"no connection to the provider ({text})")
        headers = getattr(error, "litellm_response_headers", None)
        status = getattr(error, "status_code", None) or 400
        if status in (408, 500) and not headers:  # no HTTP reply came
            return Failure(Cause.LOST, f"the connection broke ({text})")
        return http_failure(status, text, headers or getattr(getattr(error, "response", None), "headers", None) or {})

    async def close(self) -> None:
        """litellm keeps its clients for the whole process."""


def _restore(reply: Reply, body: Any, record: dict[str, Any]) -> None:
    """Put back what litellm translates and does not keep: the parameters, the finish reason and the served model."""
    sent = dict(json.loads(body) if isinstance(body, str | bytes) else body)
    sent |= sent.pop("extra_body", None) or {}
    reply.params = {name: value for name, value in sent.items() if name not in _NOT_PARAMETERS}
    with suppress(ValueError, TypeError, AttributeError):  # some routes keep no raw JSON
        raw = json.loads(record.get("original_response", ""))
        native = raw.get("stop_reason") or raw.get("stopReason") or (raw.get("incomplete_details") or {}).get("reason")
        reply.finish_reason, reply.served_model = native or reply.finish_reason, raw.get("model") or reply.served_model


def _chain(error: BaseException | None) -> list[str]:
    names: list[str] = []
    while error and len(names) < 12:
        names.append(type(error).__name__)
        error = error.__cause__ or error.__context__
    return names


def _check(model: Model, key: str | None) -> None:
    try:
        provider = litellm.get_llm_provider(model.model, api_base=model.address)[1]
    except Exception:
        hint = suggest(model.model, catalogue())
        raise InputError(
            f"{model.model}: is no model name that litellm knows. {f'{hint} ' * hint.endswith('?')}Write "
            "provider/model, such as anthropic/claude-opus-5, or give an `endpoint` for your own server."
        ) from None
    # Cloud credentials have too many homes to check here; a wrong one stops the model at its first request.
    if not key and provider not in ("bedrock", "vertex_ai", "sagemaker"):
        missing = litellm.validate_environment(model.model, api_base=model.address)["missing_keys"]
        if keys := [name for name in missing if name.endswith("KEY")]:
            raise InputError(f"{model.system}: needs a key in the environment variable {keys[-1]}, which is not set.")
