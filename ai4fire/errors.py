"""The one error that a user can fix, and the wording that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, the place and the cause; the command exits 2."""


def suggest(wrong: object, valid: Iterable[object]) -> str:
    """The nearest valid name as a question, or the valid names when none is near."""
    names = {str(name).casefold(): str(name) for name in valid}
    if near := get_close_matches(str(wrong).casefold(), names, n=1):
        return f"Did you mean '{names[near[0]]}'?"
    return f"Choose from: {some(names.values(), most=30)}." if names else "There is none to choose from."


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    every = [str(name) for name in names]
    rest = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(every[:most]) + rest


def install_line(extra: str) -> str:
    return f'In a clone, run: pip install ".[{extra}]"; from a URL: pip install "ai4fire-harness[{extra}] @ URL"'
