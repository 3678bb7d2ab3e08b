"""Reading the forecast in a reply."""

import re

from ai4fire.scoring.values import number
from ai4fire.task import Inputs

_OF_TODAY = re.compile(r"\d (?:\w+ )?(?:are \w+ )?today\b", re.I)
_count = number(low=0)


def forecast(stated: str, inputs: Inputs) -> float:
    if _OF_TODAY.search(stated.partition("(")[0]):
        raise ValueError("is today's count")
    return _count(stated, inputs)
