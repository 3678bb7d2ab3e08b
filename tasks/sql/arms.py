"""The ways of asking: one template, with or without the tool, in one of three wordings."""

from typing import Any

from ai4fire.task import Inputs, Prompt

from .sandbox import query_fpafod
from .wording import question


def arms(max_tool_calls: int) -> dict[str, Prompt]:
    def arm(about: str, wording: str = "literal", *, tool: bool = True, dates: bool = False, **more: Any) -> Prompt:
        def adds(inputs: Inputs) -> Inputs:
            asked = question(inputs["family"], inputs["parameters"], wording)
            return {"asked": asked, "tool": query_fpafod.name if tool else None, "date_format": dates}

        tools = [query_fpafod] if tool else []
        return Prompt("question.jinja", adds=adds, tools=tools, max_tool_calls=max_tool_calls, about=about, **more)

    return {
        "bare": arm("the schema and the question; no tool", tool=False),
        "grounded": arm("adds a tool that runs SQL"),
        "p1": arm("the tool; other words, the same predicates", "reworded", versus="grounded", rewording=True),
        "p2": arm("the tool; plain language, no column or code", "plain", versus="grounded", rewording=True),
        "date_format": arm("the tool, and how dates are stored", dates=True, versus="grounded"),
    }
