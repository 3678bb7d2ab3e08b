"""WildFireVQA's records: reading them, and the published way of sampling them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import isfinite
from typing import Any

from ai4fire.errors import InputError, some

from .source import File
from .thermal import STATISTICS

MAX_FILE_BYTES = 2**29

_PLACE = re.compile(r"(?:.*Vision Sets/|(?:.*/)??)(?P<unit>(?:[^/]+/)?[^/]+)/Images/(?P<state>[^/]+)/")


@dataclass(frozen=True, slots=True)
class Question:
    frame: str  # site/unit/burn state/number, as the full release numbers it
    type: str
    category: str
    text: str
    options: list[str]
    answer: str
    applicability: float
    temperatures: dict[str, float]  # as the record states them

    @property
    def id(self) -> str:
        site, *unit, state, number = self.frame.replace(" ", "").split("/")
        place = "".join(unit) if "".join(unit).startswith(site) else site + "".join(unit)
        return f"wfvqa-{place}-{state}-{number}-{self.type}"


class _Unusable(Exception):
    """A record that the published filter drops, with the reason."""


def read_questions(files: list[File]) -> tuple[list[Question], list[str]]:
    """The usable questions, and a note on the others."""
    questions: dict[str, Question] = {}
    dropped = Counter[str]()
    for file in files:
        for number, record in enumerate(_records(file), 1):
            try:
                if "prompt_template" in record and "question_id" not in record:
                    continue
                question = _question(record)
            except _Unusable as reason:
                dropped[str(reason)] += 1
            except (LookupError, TypeError, ValueError, AttributeError) as error:
                cause = f"lacks {error}" if isinstance(error, KeyError) else f"is not a WildFireVQA question ({error})"
                raise InputError(f"{file.name}, record {number}: {cause}.") from None
            else:
                if questions.setdefault(question.id, question) != question:
                    raise InputError(f"{file.name}, record {number}: contradicts an earlier record of {question.id}.")
    notes = [f"Questions dropped because {reason}: {count:,}." for reason, count in sorted(dropped.items())]
    if not questions:
        raise InputError(" ".join([f"{some(file.name for file in files)}: holds no usable question.", *notes]))
    return list(questions.values()), notes


def _records(file: File) -> list[Any]:
    if file.size > MAX_FILE_BYTES:
        raise InputError(f"{file.name}: is larger than {MAX_FILE_BYTES >> 20} MB, the limit for a question file.")
    try:
        records = json.loads(file.read())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name}: is not JSON ({error}).") from None
    if isinstance(records, dict):  # a checkpoint of the authors' tool
        records = records.get("items")
        records = list(records.values()) if isinstance(records, dict) else records
    if not isinstance(records, list):
        raise InputError(f"{file.name}: is not a list of WildFireVQA questions.")
    return records


def _question(record: dict[str, Any]) -> Question:
    if not (place := _PLACE.match(record["rgb_path"].replace("\\", "/"))):
        raise ValueError("its rgb_path does not run through <site>/Images/<burn state>/")
    if not isinstance(record["options"], list):
        raise ValueError("its options are not a list")
    options = [str(option) for option in record["options"]]
    stated = next((record[name] for name in ("gt_answer", "answer") if record.get(name) is not None), "")
    answer = next((option for option in options if option.casefold() == str(stated).strip().casefold()), None)
    if answer is None:
        raise _Unusable("the answer is not an option")
    summary = record.get("temp_summary") or {}
    if any(summary.get(name) is None or not isfinite(summary[name]) for name in STATISTICS):
        raise _Unusable("the temperature summary is incomplete")
    if not (applicability := float(record.get("applicability_score") or 0)) > 0:
        raise _Unusable("the source rates them inapplicable")
    return Question(
        f"{place['unit']}/{place['state']}/{record['image_id']:0>5}",
        str(record["question_id"]),
        str(record["category"]),
        str(record["question"]),
        options,
        answer,
        applicability,
        {name: float(summary[name]) for name in STATISTICS},
    )


def evenly_spaced(pool: Iterable[Question], per_type: int) -> list[Question]:
    """Evenly spaced frames for each type. Each type starts a little later, so that types seldom share a frame."""
    by_type = defaultdict(list)
    for question in sorted(pool, key=lambda question: (question.type, question.frame.split("/"))):
        by_type[question.type].append(question)
    chosen = []
    for rank, questions in enumerate(by_type.values()):
        count = min(per_type, len(questions))
        step = len(questions) / count
        chosen += [questions[int((index + rank / len(by_type)) * step)] for index in range(count)]
    return chosen
