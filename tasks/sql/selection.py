"""Which candidates become questions: the published rule, its extension to small databases, and seeded draws."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from math import ceil
from typing import Any

from ai4fire.data.hashing import chance

from .candidates import Candidate
from .families import Family

PUBLISHED_COUNT = 13
SAME_ANSWER = 4  # the most of 13 categorical questions that may share an answer
SCALES = (1, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01)
LEAST = {"records": 3, "acres": 10, "states": 2}  # below these, a question is too easily guessed


@dataclass(frozen=True)
class Selector:
    family: Family
    count: int
    answer: Callable[[Candidate], Any]  # None if the answer could not be told from a failure
    seed: int | None = None

    def select(self, candidates: Iterable[Candidate]) -> tuple[list[Candidate], Mapping[str, float]]:
        """The questions, under the strictest guards that give as many as can be had; and those guards."""
        ordered = sorted(candidates, key=self._key)
        best: tuple[list[Candidate], Mapping[str, float]] = ([], self.family.guards)
        for scale in SCALES:
            guards = {name: max(LEAST[name], ceil(least * scale)) for name, least in self.family.guards.items()}
            passing = [one for one in ordered if all(one.sizes[name] >= guards[name] for name in guards)]
            chosen = self._published(passing, self.count) if self.seed is None else self._fresh(passing)
            if len(chosen) > len(best[0]):
                best = chosen, guards
            if len(chosen) == self.count:
                break
        return best

    def _key(self, candidate: Candidate) -> tuple[str, str]:
        if self.family.offset is None:
            return "", repr((candidate.detail, candidate.first))
        return candidate.state, repr((candidate.first, candidate.detail) if self.family.detail else candidate.first)

    def _published(self, ordered: Sequence[Candidate], count: int) -> list[Candidate]:
        """Evenly spaced questions from the pool, then the rest of it in order."""
        chosen: list[Candidate] = []
        for pool in self._pools(ordered):
            spaced = [pool[int(index * (len(pool) / count))] for index in range(count)] if len(pool) >= count else []
            if len(chosen := self._take(dict.fromkeys([*spaced, *pool]), count)) == count:
                break
        return chosen

    def _pools(self, ordered: Sequence[Candidate]) -> Iterator[Sequence[Candidate]]:
        """The published draw from each state, then pools with one more draw from each."""
        if self.family.offset is None:
            yield ordered
            return
        states = [list(group) for _, group in groupby(ordered, lambda candidate: candidate.state)]
        drawn: list[set[int]] = [set() for _ in states]
        for draw in range(max([self.family.draws, *map(len, states)])):
            for rank, (group, taken) in enumerate(zip(states, drawn, strict=True)):
                if len(taken) < len(group):
                    index = (7 * rank + self.family.offset + 13 * draw) % len(group)
                    while index in taken:
                        index = (index + 1) % len(group)
                    taken.add(index)
            if draw + 1 >= self.family.draws:
                yield [group[index] for group, taken in zip(states, drawn, strict=True) for index in sorted(taken)]

    def _fresh(self, ordered: Sequence[Candidate]) -> list[Candidate]:
        """At random, a state at a time. The questions of the unseeded set come last, so only if no others are left."""
        public = self._published(ordered, PUBLISHED_COUNT)
        groups: dict[object, list[Candidate]] = {}
        for one in sorted(ordered, key=lambda one: chance(self.seed, self.family.name, self._key(one))):
            if one not in public:
                groups.setdefault(one.detail if self.family.offset is None else one.state, []).append(one)
        turns = sorted(groups, key=lambda group: chance(self.seed, self.family.name, group))
        mixed = [one for turn in zip_longest(*(groups[group] for group in turns)) for one in turn if one]
        return self._take([*mixed, *public], self.count)

    def _take(self, ordered: Iterable[Candidate], count: int) -> list[Candidate]:
        most = ceil(SAME_ANSWER * count / PUBLISHED_COUNT) if self.family.options else count
        taken: list[Candidate] = []
        uses: Counter[object] = Counter()
        for candidate in ordered:
            if (answer := self.answer(candidate)) is not None and uses[answer] < most:
                uses[answer] += 1
                taken.append(candidate)
                if len(taken) == count:
                    break
        return taken
