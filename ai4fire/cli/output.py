"""What the commands share: options, JSON output and exit codes."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ai4fire.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

INCOMPLETE, BAD_INPUT = 1, 2

Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
Source = Annotated[str | None, typer.Option(help="Your data, or `sample` for generated data. Default: download it.")]
TaskOptions = Annotated[list[str] | None, typer.Option("--option", help="A task option as key=value; repeatable.")]
Limit = Annotated[int | None, typer.Option(help="A seeded sample of this many items per task.")]
Seed = Annotated[int | None, typer.Option(help="Of the sample that --limit takes.")]


def key_values(pairs: list[str] | None) -> dict[str, Any]:
    """`years=[2004, 2004]` and the like. A value is read as it would be in a manifest."""
    from ai4fire.running.located import yaml_value

    if wrong := [pair for pair in pairs or () if "=" not in pair]:
        raise InputError(f"'{wrong[0]}' must be written as key=value.")
    return {key.strip(): yaml_value(value, key) for key, _, value in (pair.partition("=") for pair in pairs or ())}


def print_json(value: Any) -> None:
    """Strict JSON at full precision: NaN becomes null."""
    import orjson

    options = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS | orjson.OPT_APPEND_NEWLINE
    sys.stdout.flush()
    sys.stdout.buffer.write(orjson.dumps(value, default=str, option=options))


def records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    return frame.astype(object).where(frame.notna(), None).to_dict("records")
