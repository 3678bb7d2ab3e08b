"""Generated runs with known answers, and a report's text without a browser."""

import html
import re

from ai4fire.task import Item
from support.runs import stored_run

SHARED = {"answer_type": "text", "grounded": True, "free_text": False, "declining_answers": []}


def quiz(folder, systems, size=60, clusters=None):
    """A custom run whose every answer is `oak`. A system is given as the items it gets right, or as its replies."""
    items = [
        Item(f"q{n:02}", f"fire {n % (clusters or size)}", _inputs(n), "oak", {"tolerance": None}) for n in range(size)
    ]

    def replies(arm, given):
        words = ["oak" if n in given else "elm" for n in range(size)]
        return given if isinstance(given, list) else [f"ANSWER: {word}" if arm else word for word in words]

    return stored_run(folder, "custom", items, {key: replies(key[1], given) for key, given in systems.items()}, SHARED)


def _inputs(n):
    return {"question": f"Generated question {n}?", "grounding": "", "options": ["oak", "elm"]}


def source_of(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def table_rows(folder, opening):
    """The cells' text in the first table after `opening`, without its header."""
    body = source_of(folder).split(opening, 1)[1].split("<tbody>", 1)[1].split("</tbody>", 1)[0]
    return [
        [" ".join(html.unescape(re.sub("<[^>]+>", " ", cell)).split()) for cell in re.split("</t[dh]>", row)[:-1]]
        for row in body.split("</tr>")[:-1]
    ]
