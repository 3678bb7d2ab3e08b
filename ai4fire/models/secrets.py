"""Keys come from the environment and go to their provider, and nowhere else."""

import os
import re
from collections.abc import Callable, Mapping

from ai4fire.errors import InputError

_SECRET_NAME = re.compile(r"(?:^|[-_]|api|access)(?:key|key_id|token|secret|password|credentials)$|authorization", re.I)
_NOT_SECRET = frozenset({"prompt_cache_key", "eos_token", "bos_token", "pad_token", "stop_token"})
_SECRET_IN_ADDRESS = re.compile(r"://[^/]*@|[?&][\w-]*(?:key|token|secret|sig|code)=", re.I)


def holds_secret(value: object) -> bool:
    """Whether an address or a parameter, however nested, carries a credential."""
    if isinstance(value, Mapping):
        named = any(_SECRET_NAME.search(name) and name not in _NOT_SECRET for name in value)
        return named or any(map(holds_secret, value.values()))
    if isinstance(value, list):
        return any(map(holds_secret, value))
    return isinstance(value, str) and bool(_SECRET_IN_ADDRESS.search(value))


def read_key(variable: str | None, system: str) -> str | None:
    if variable is None:
        return None
    if not (key := os.environ.get(variable, "").strip()):
        raise InputError(f"{system}: needs a key in the environment variable {variable}, which is not set.")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{system}: the key in {variable} holds a line break or a character that no key has.")
    return key


def scrubber(key: str | None, *, shortest: int) -> Callable[[str], str]:
    """Blanks this key and every other in the environment. Shorter ones are stand-ins such as `EMPTY`, or words."""
    found = {key or ""} | {value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)}
    secrets = sorted((secret for secret in found if len(secret) >= shortest), key=len, reverse=True)

    def scrub(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, "[key]")
        return text

    return scrub
