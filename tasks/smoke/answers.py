"""Reading whether a reply says that there is smoke."""

import re

from ai4fire.scoring.values import yes_no
from ai4fire.task import Inputs

# "Yes, there is smoke" counts, so "No smoke" must too, or answers in prose would lean to yes.
_SMOKE = r"(?:visible |wildfire ){0,2}smoke"
_IN_WORDS = re.compile(
    rf"(?:there is |i see )?(?P<none>no )?{_SMOKE}(?: is)?(?: visible| present| detected| seen)?"
    r"(?: in th(?:e|is) (?:image|frame|picture)(?: to judge)?)?",
    re.I,
)
_POLITE_YES = re.compile(rf"\bno {_SMOKE}|(?:not|n't) see (?:any )?{_SMOKE}|\bcan help\b", re.I)


def smoke_or_none(stated: str, inputs: Inputs) -> bool:
    if words := _IN_WORDS.fullmatch(stated):
        return not words["none"]
    if (smoke := yes_no(stated, inputs)) and _POLITE_YES.search(stated):
        raise ValueError("says yes, but not to smoke")
    return smoke
