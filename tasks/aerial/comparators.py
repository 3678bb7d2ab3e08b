"""What needs no picture: each type's usual answer, the formulas on the temperatures, and the two together."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from ai4fire.data.hashing import digest
from ai4fire.task import Comparator, Inputs

from .labels import closed_form_answer
from .questions import Question

Majorities = Mapping[str, str | None]  # by `key_of` the inputs


def key_of(inputs: Inputs) -> str:
    """A comparator never sees an id; the type and the frame's temperatures tell items apart."""
    return digest(inputs["question_type"], inputs["temperatures"])


def held_out_majorities(pool: list[Question], scored: list[Question]) -> dict[str, str | None]:
    """For each scored question's id, the commonest answer of its type among the questions that are not scored.

    Where those are fewer than the scored ones, all the type's other questions vote. A tie goes to the earlier option.
    """
    everyone: defaultdict[str, Counter[str]] = defaultdict(Counter)
    taken: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for counts, questions in ((everyone, pool), (taken, scored)):
        for question in questions:
            counts[question.type][question.answer] += 1
    majorities = {}
    for question in scored:
        votes = everyone[question.type] - taken[question.type]
        if votes.total() < taken[question.type].total():
            votes = everyone[question.type] - Counter([question.answer])
        majorities[question.id] = max(question.options, key=votes.__getitem__) if votes else None
    return majorities


def _majority(inputs: Sequence[Inputs], majorities: Majorities) -> list[str | None]:
    return [majorities[key_of(item)] for item in inputs]


def _rules(inputs: Sequence[Inputs], _: object) -> list[str | None]:
    return [closed_form_answer(item["question_type"], item["temperatures"]) for item in inputs]


def _hybrid(inputs: Sequence[Inputs], majorities: Majorities) -> list[str | None]:
    return [rule or usual for rule, usual in zip(_rules(inputs, None), _majority(inputs, majorities), strict=True)]


majority = Comparator("majority", _majority, "the question type's commonest answer among held-out frames")
rules = Comparator("rules", _rules, "thresholds on the temperature summary, for the four closed-form types only")
hybrid = Comparator("hybrid", _hybrid, "the rules where they apply, else the majority")
