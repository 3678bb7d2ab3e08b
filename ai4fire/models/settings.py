"""A model as a manifest describes it."""

import re
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, field_validator

from ai4fire.data.hashing import digest
from ai4fire.models.secrets import holds_secret
from ai4fire.task import Options

SIMULATED = "simulated"
# The cap leaves a reasoning model room to answer.
DEFAULT_PARAMS = {"temperature": 0, "max_tokens": 8192}
CAP_NAMES = ("max_tokens", "max_completion_tokens")
# These would change what is asked, or add a retry layer or a silent default beneath ours.
RESERVED_PARAMS = (
    *("model", "messages", "tools", "stream", "n", "timeout", "num_retries", "max_retries", "fallbacks"),
    *("drop_params", "additional_drop_params", "caching", "mock_response"),
)
KEEP_KEYS_OUT = "keys do not go in a manifest. Put the key in an environment variable and name that in `api_key_env`"


class Price(Options):
    """US dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)
    reasoning: float | None = Field(default=None, ge=0)


class Model(Options):
    model: str = Field(min_length=1)
    name: str | None = Field(None, min_length=1, coerce_numbers_to_str=True)
    endpoint: str | None = None
    api_key_env: str | None = None
    concurrency: int = Field(16, ge=1, le=1024)
    params: dict[str, JsonValue] = Field({})
    price: Price | None = None
    vision: bool | None = None
    tools: Literal["native", "text", "none"] | None = None
    retries: int = Field(10, ge=0, le=100)
    timeout: float = Field(600, gt=0)
    requests_per_minute: float | None = Field(None, gt=0)
    tokens_per_minute: float | None = Field(None, gt=0)

    @field_validator("endpoint")
    @classmethod
    def _plain_address(cls, endpoint: str | None) -> str | None:
        if endpoint is None:
            return None
        if holds_secret(endpoint):
            raise ValueError(KEEP_KEYS_OUT)
        parts = urlsplit(endpoint)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be an address such as http://127.0.0.1:8000/v1")
        return parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions")).geturl()

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        # A key pasted here would be echoed by the message that the variable is not set.
        if name and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+\d?", name):
            raise ValueError("must be the name of an environment variable, such as LOCAL_KEY, and not the key itself")
        return name

    @field_validator("tools", mode="before")
    @classmethod
    def _any_case(cls, tools: object) -> object:
        return tools.lower() if isinstance(tools, str) else tools

    @field_validator("params")
    @classmethod
    def _safe_params(cls, params: dict[str, Any]) -> dict[str, Any]:
        if holds_secret(params):
            raise ValueError(KEEP_KEYS_OUT)
        if not all(isinstance(params.get(name, {}), dict) for name in ("extra_body", "extra_headers")):
            raise ValueError("'extra_body' and 'extra_headers' must be lines of `key: value`")
        extra = params.get("extra_body", {})
        if hidden := [name for name in extra if name in (*DEFAULT_PARAMS, *CAP_NAMES)]:
            raise ValueError(f"'{hidden[0]}' goes directly under `params`, not under 'extra_body'")
        if reserved := [name for name in (*params, *extra) if name in RESERVED_PARAMS]:
            raise ValueError(f"'{reserved[0]}' is set by ai4fire and cannot be passed through")
        for name in CAP_NAMES:
            if (cap := params.get(name)) is not None and (type(cap) is not int or cap < 1):
                raise ValueError(f"'{name}' must be a whole number above 0")
        if type(params.get("temperature") or 0) not in (int, float):
            raise ValueError("'temperature' must be a number, such as 0.7")
        return params

    @property
    def system(self) -> str:
        return self.name or self.model

    @property
    def simulated(self) -> bool:
        return self.model == SIMULATED and not self.endpoint

    @property
    def address(self) -> str | None:
        """Where requests go, if not to the provider's usual address."""
        return self.endpoint or str(self.params.get("api_base") or "") or None

    @property
    def request_params(self) -> dict[str, Any]:
        """The defaults under the manifest's own. A null leaves a parameter to the provider."""
        capped = any(name in self.params for name in CAP_NAMES)
        params = {**DEFAULT_PARAMS, **({"max_tokens": None} if capped else {}), **self.params}
        return {name: value for name, value in params.items() if value is not None and name != "api_base"}

    @property
    def identity(self) -> str:
        """A hash of all that can change a reply. A model with a `name` may move to another address."""
        params = {name: float(value) if type(value) is int else value for name, value in self.request_params.items()}
        return digest(self.system, self.model, params, None if self.name else self.address)


def output_cap(params: dict[str, Any]) -> int | None:
    return max((params[name] for name in CAP_NAMES if name in params), default=None)


def with_cap(params: dict[str, Any], cap: int) -> dict[str, Any]:
    return params | dict.fromkeys([name for name in CAP_NAMES if name in params] or CAP_NAMES[:1], cap)
