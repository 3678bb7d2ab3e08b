"""Stable JSON and the hashes built on it. Stored runs depend on these bytes: never change them."""

import hashlib
from typing import Any

import orjson

_OPTIONS = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS


def to_json(value: Any) -> str:
    return orjson.dumps(value, option=_OPTIONS).decode()


def digest(*parts: Any) -> str:
    """128 bits of SHA-256 over the parts, whatever the order of their keys."""
    return hashlib.sha256(orjson.dumps(parts, option=_OPTIONS | orjson.OPT_SORT_KEYS)).hexdigest()[:32]


def chance(*parts: Any) -> float:
    """A number from 0 to 1 that the parts fix."""
    return int(digest(*parts)[:13], 16) / 16**13
