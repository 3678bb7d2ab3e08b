"""Why a request brought no reply, and what follows from that. Both transports raise the same `Failure`."""

import json
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from ai4fire.models.settings import CAP_NAMES, DEFAULT_PARAMS, output_cap, with_cap

LONGEST_WAIT_S = 300
SMALLEST_CAP = 256

_SAMPLING = ("temperature", "top_p", "top_k", "min_p", "seed", "stop", "presence_penalty", "frequency_penalty")
_DAILY = re.compile(r"per.?day|daily|monthly|insufficient_quota|hard.limit", re.I)
_QUOTA = re.compile(r"quota.{0,20}(exceeded|exhausted)|(exceeded|exhausted|out of).{0,25}(quota|credit)", re.I)
_PASSING = re.compile(r"per.?(min|sec)|\b[RT]PM\b|check quota", re.I)
_NO_ACCESS = re.compile(
    r"credit balance|api.key.{0,10}(not valid|invalid|expired)|model_not_found|(invalid|unknown) model"
    r"|model identifier is invalid|security token",
    re.I,
)
_UNSUPPORTED = re.compile(
    r"(\bnot|n't|\bno|\bonly|\bun)\b.{0,60}support|unsupported|not an? (multi|vision)|unknown (variant|field|param)"
    r"|unrecognized|not (allowed|permitted|enabled|accept)|requires --|at most 0|text.only|must be a string",
    re.I,
)
_SUBJECTS = {
    "images": re.compile(r"image(?!.{0,12}(size|format|type\b|dimension))|vision|multi.?modal|content.{0,3}must", re.I),
    "tools": re.compile(r"tool|function.call|functions", re.I),
}
_TOO_MANY_TOKENS = re.compile(r"max\w*[ _](\w+[ _])?tokens|maxOutputTokens|context (length|window|size)", re.I)
_DELAY_IN_BODY = re.compile(r"retryDelay\W+([\d.]+)s")


class Cause(Enum):
    BUSY = auto()  # rate limited: slow down and try again
    SERVER = auto()  # try again
    UNREACHABLE = auto()  # nothing was sent: try again
    LOST = auto()  # sent, and perhaps billed: try again
    REFUSED = auto()  # this request will never work
    FATAL = auto()  # no request to this model will work


class Failure(Exception):
    def __init__(self, cause: Cause, message: str, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.cause, self.message, self.retry_after = cause, message, retry_after

    def rules_out(self, feature: str) -> bool:
        """Whether the provider says that the model takes no `images`, or no `tools`."""
        return bool(_SUBJECTS[feature].search(self.message) and _UNSUPPORTED.search(self.message))

    def refused_parameter(self, names: Iterable[str]) -> str | None:
        """The parameter among these that the provider says it does not support."""
        named = (name for name in names if re.search(rf"\b{re.escape(name)}\b", self.message))
        return next(named, None) if self.cause is Cause.REFUSED and _UNSUPPORTED.search(self.message) else None


def http_failure(status: int, body: str, headers: Mapping[str, str]) -> Failure:
    wait = _retry_after({name.lower(): value for name, value in headers.items()}, body)
    spent = _DAILY.search(body) or (_QUOTA.search(body) and not _PASSING.search(body) and not wait)
    if status == 402 or (status in (403, 429) and spent):
        cause, reason = Cause.FATAL, "the quota or credit is exhausted"
    elif wait > LONGEST_WAIT_S:
        cause, reason = Cause.FATAL, f"the provider asks for a wait of {wait / 60:.0f} minutes"
    elif status in (429, 503, 529):
        cause, reason = Cause.BUSY, "the provider is busy"
    elif status == 404:
        cause, reason = Cause.FATAL, "the model or the address is unknown"
    elif status in (401, 403) and not re.search("moderation|flagged", body):
        cause, reason = Cause.FATAL, "the key was refused"
    elif _NO_ACCESS.search(body):
        cause, reason = Cause.FATAL, "the key, account or model name was refused"
    elif 300 <= status < 400:
        cause, reason = Cause.FATAL, "the address redirects, and a key is sent only where the manifest says"
    elif status in (408, 504, 524):
        cause, reason = Cause.LOST, "the server timed out"
    elif status >= 500 or status in (409, 424, 425):
        cause, reason = Cause.SERVER, "the server failed"
    else:
        cause, reason = Cause.REFUSED, "the request was refused"
    return Failure(cause, f"{reason} (HTTP {status}: {' '.join(body.split())})", wait)


def _retry_after(headers: Mapping[str, str], body: str) -> float:
    waits = [float(delay[1])] if (delay := _DELAY_IN_BODY.search(body)) else []
    with suppress(KeyError, ValueError):
        waits.append(float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        waits.append(float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        waits.append(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return max([0.0, *waits])


def adapt(params: dict[str, Any], chosen: Mapping[str, Any], refusal: str) -> dict[str, Any] | None:
    """Parameters that the model may accept instead. Only our defaults give way, never what the user has `chosen`."""
    if "max_tokens" in params and "max_completion_tokens" in refusal and _UNSUPPORTED.search(refusal):
        return {"max_completion_tokens" if name == "max_tokens" else name: value for name, value in params.items()}
    if "temperature" in params and "temperature" not in chosen and "temperature" in refusal.lower():
        return {name: value for name, value in params.items() if name != "temperature"}
    cap = output_cap(params) or 0
    if cap > SMALLEST_CAP and not any(name in chosen for name in CAP_NAMES) and _TOO_MANY_TOKENS.search(refusal):
        return with_cap(params, cap // 2)
    return None


def unsent(asked: dict[str, Any], body: dict[str, Any]) -> list[str]:
    """The sampling parameters and extra fields that litellm left out of a body, under any provider's name for them."""

    def plain(text: str) -> str:
        return text.lower().replace("_", "")

    arrived = plain(json.dumps(body, default=str))
    names = [*(name for name in asked if name in _SAMPLING), *asked.get("extra_body", ())]
    return [name for name in names if plain(name) not in arrived] if body else []


def adaptations(asked: dict[str, Any], sent: dict[str, Any]) -> list[str]:
    """What the results must say about parameters that gave way."""
    notes = []
    if "temperature" in asked and "temperature" not in sent:
        notes.append(f"refuses temperature {DEFAULT_PARAMS['temperature']}, and ran at its own temperature")
    if output_cap(asked) != output_cap(sent):
        notes.append(f"refuses an output cap of {output_cap(asked):,} tokens, and ran with {output_cap(sent):,}")
    return notes
