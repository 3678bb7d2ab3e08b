"""Multiple-choice sets: where the key sits, repeated questions, questions without media, and impossible scores."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import orjson

from ai4fire.auditing.contract import Check, Data, Finding, Inapplicable
from ai4fire.data.hashing import to_json
from ai4fire.errors import InputError

from .media import link_columns, untied
from .methods.chance import LIKELY, SURE, adjusted, log_binomial_tail
from .methods.plots import tally

LARGE_BIAS = 0.15  # accuracy above chance from always taking one position
LETTERS = "abcdefghijklmnopqrstuvwxyz"


def find(
    data: Data,
    options: str | Sequence[str] | None = None,
    question: str | None = None,
    reported: Sequence[float | str] = (),
    links: Sequence[str] = (),
) -> Iterator[Finding]:
    yield from (_possible(data.size, score) for score in reported)
    names = [options] if isinstance(options, str) else list(options or _option_columns(data))
    if not names:
        return
    cells = [data.values(name) for name in names]
    lists = [_as_list(row[0]) if len(row) == 1 else [*map(str, filter(None, row))] for row in zip(*cells, strict=True)]
    rows = [row for row, choices in enumerate(lists) if len(choices) > 1]
    if not rows:
        raise Inapplicable("" if data.items else f"'{names[0]}' holds no list of options, as JSON or parted by | or ;")
    if data.label:
        keys = _key_positions(lists, data.values(data.label), rows)
        if not options and len(keys) < 0.8 * len(rows):
            return  # the lists are something else
        yield from _keys_astray(data, [row for row in rows if row not in keys])
        yield from _position_bias(data, lists, keys)
    elif not options:
        return
    links = links or link_columns(data)
    if question := question or _wordiest(data, [*names, *links]):
        yield from _repeated(data, question, rows, links, names)
    if not data.items:
        yield from untied(data, links)


def _option_columns(data: Data) -> list[str]:
    """A column of lists, or text columns whose names count up from a or 1."""
    series = defaultdict(list)
    for column in data.columns():
        if column.kind == "text" and len(column.levels):
            if all(len(_as_list(cell)) > 1 for cell in column.levels[:20].tolist()):
                return [column.name]
            series[column.name[:-1]].append(column.name)
    counting = (names for names in series.values() if len(names) > 2)
    return next((names for names in counting if "".join(name[-1] for name in names).lower() in "abcdefgh 12345678"), [])


def _as_list(cell: Any) -> list[str]:
    if isinstance(cell, str):
        with suppress(orjson.JSONDecodeError):
            cell = orjson.loads(cell) if cell.startswith(("[", "{")) else cell
    if isinstance(cell, str):
        cell = cell.split("|" if "|" in cell else ";")
    listed = cell.values() if isinstance(cell, dict) else cell if isinstance(cell, list | tuple) else ()
    return [str(option).strip() for option in listed]


def _key_positions(lists: Sequence[Sequence[str]], answers: Sequence[Any], rows: Sequence[int]) -> dict[int, int]:
    """The key is an option's text, its letter, or its number: whichever way fits most rows."""
    keys = {row: str(answers[row]).strip().casefold() for row in rows if answers[row] is not None}
    ways = [
        {row: folded.index(key) for row, key in keys.items() if key in (folded := [*map(str.casefold, lists[row])])},
        {row: LETTERS.index(key[0]) for row, key in keys.items() if re.fullmatch(r"[a-z]([.):].*)?", key)},
        *({row: int(key) - first for row, key in keys.items() if re.fullmatch(r"\d\d?", key)} for first in (1, 0)),
    ]
    fitting = [{row: place for row, place in way.items() if 0 <= place < len(lists[row])} for way in ways]
    best = max(fitting, key=len)
    return fitting[1] | fitting[0] if best is fitting[0] else fitting[0] | best


def _keys_astray(data: Data, rows: Sequence[int]) -> Iterator[Finding]:
    if rows:
        message = f"The key is none of the options in {len(rows):,} of {data.size:,} questions."
        advice = "Correct the keys: no reply can be right on these."
        yield Finding(
            "hazard", data.label, message, advice, {"count": len(rows)}, rows=rows, detail="key", flags_items=True
        )


def _position_bias(data: Data, lists: Sequence[Sequence[str]], keys: dict[int, int]) -> Iterator[Finding]:
    if not keys:
        return
    sizes, places = np.array([len(lists[row]) for row in keys]), np.array(list(keys.values()))
    counts = np.bincount(places, minlength=sizes.max())
    expected = np.array([(1 / sizes[sizes > place]).sum() for place in range(len(counts))])
    tails = []
    for place, count in enumerate(counts.tolist()):
        offered = int((sizes > place).sum())
        share = expected[place] / offered  # a binomial at the mean share has the wider tails (Hoeffding)
        tails += [log_binomial_tail(count, offered, share), log_binomial_tail(offered - count, offered, 1 - share)]
    if (chance := adjusted(min(tails), len(tails))) > LIKELY:
        return
    best, worst, guess = int((counts - expected).argmax()), int((counts - expected).argmin()), float((1 / sizes).mean())
    one_scale = len({tuple(lists[row]) for row in keys}) < len(keys) / 5  # then a position is just a common answer
    large = counts[best] / len(keys) - guess >= LARGE_BIAS
    yield Finding(
        "hazard" if large and chance <= SURE and not one_scale else "warning",
        data.label,
        f"The key is option {best + 1} in {counts[best]:,} of {len(keys):,} questions and option {worst + 1} in "
        f"{counts[worst]:,}. Always taking option {best + 1} scores {counts[best] / len(keys):.1%}; "
        f"guessing scores {guess:.1%}.",
        "Shuffle each question's options, or show the score of the best fixed position.",
        {"counts": counts, "expected": expected, "best_position": best + 1, "guessing": guess, "chance": chance},
        rows=[row for row, place in keys.items() if place == best],
        detail="position",
        plot=partial(
            tally, {str(n + 1): count for n, count in enumerate(counts.tolist())}, "position of the key", "questions"
        ),
    )


def _wordiest(data: Data, taken: Sequence[str]) -> str | None:
    texts = [column for column in data.columns() if column.kind == "text" and column.name not in taken]
    words = {column.name: np.mean([len(cell.split()) for cell in column.levels[:50].tolist()] or 0) for column in texts}
    return max(words, key=lambda name: words[name]) if max(words.values(), default=0) > 1 else None


def _repeated(
    data: Data, question: str, rows: Sequence[int], links: Sequence[str], options: Sequence[str]
) -> Iterator[Finding]:
    """The same words, whatever their case and punctuation, about the same media and context."""
    texts, media = data.values(question), [data.values(name) for name in links]

    def context(row: int) -> str:
        inputs = data.items[row].inputs if data.items else {}
        rest = [value for name, value in inputs.items() if name != question and name not in options]
        return to_json([rest, *(column[row] for column in media)])

    wording = re.compile(r"[^\w<>=%+-]+")
    keys = {row: (wording.sub(" ", str(texts[row]).casefold()).strip(), context(row)) for row in rows if texts[row]}
    counts = Counter(keys.values())
    if repeated := [row for row, key in keys.items() if counts[key] > 1]:
        yield Finding(
            "warning",
            question,
            f"{len(repeated):,} of {len(keys):,} questions repeat another; there are {len(counts):,} distinct ones.",
            "Keep one of each, or count the copies as one group.",
            {"repeated": len(repeated), "distinct": len(counts), "of": len(keys)},
            rows=repeated,
            detail="repeated",
            plot=partial(
                tally, {"unique": len(keys) - len(repeated), "repeated": len(repeated)}, question, "questions"
            ),
        )


def _possible(size: int, reported: float | str) -> Finding:
    """Whether some whole number of right answers rounds to the reported accuracy."""
    text = str(reported).strip()
    parts = re.fullmatch(r"(\d*)(?:[.,](\d+))? ?(%?)", text)
    if not parts or not (parts[1] or parts[2]) or (value := float(f"{parts[1] or 0}.{parts[2] or 0}")) > 100:
        raise InputError(f"'{text}' is not an accuracy. Write it as 0.538 or 53.8%.")
    scale, digits = 100 if parts[3] or value > 1 else 1, len(parts[2] or "")
    right = round(value / scale * size)
    possible = abs(right / size * scale - value) <= 0.5 * 10**-digits + 1e-9
    nearest = f"{right:,} right, {right / size * scale:.{digits + 1}f}"
    return Finding(
        "note" if possible else "warning",
        None,
        f"The reported accuracy {text} is possible on {size:,} questions ({nearest})."
        if possible
        else f"No single pass over {size:,} questions gives the reported accuracy {text}; the nearest is {nearest}.",
        "Nothing." if possible else "Ask whether it is a mean of several runs, or comes from another set.",
        {"reported": value / scale, "questions": size, "nearest": right / size, "possible": possible},
        detail=text,
    )


check = Check(find, always=["table"])
