"""FARS: four analysts study a zone once; then, for each day, one agent explains the forecasts and one merges them."""

from collections.abc import Sequence

from ai4fire.task import Arm, Chat, Inputs, Pipeline, Prompt

ANALYSTS = ("correlation", "seasonality", "diagnostic", "feature")
CLASSIFIER = Prompt("classifier.jinja")


def fars_arms(outcomes: Sequence[str], resources: str, *, expert: bool) -> dict[str, Arm]:
    def ablation(kept: Sequence[str], with_expert: bool, about: str) -> Pipeline:
        return _six_agents(kept, with_expert, about, versus="grounded")

    arms: dict[str, Arm] = {
        "bare": Prompt(
            CLASSIFIER.template, adds=lambda _: {"report": None}, about="the classifier on the levels alone"
        ),
        "grounded": _six_agents(outcomes, expert, "the six agents", versus="bare"),
    }
    if resources in outcomes and (others := [name for name in outcomes if name != resources]):
        arms["without_fires_time"] = ablation([resources], expert, f"the agents without {' and '.join(others)}")
        arms["without_resources"] = ablation(others, expert, f"the agents without {resources}")
    if expert:
        arms["without_expert"] = ablation(outcomes, False, "the agents without the expert index")
    return arms


def _six_agents(kept: Sequence[str], expert: bool, about: str, *, versus: str) -> Pipeline:
    async def run(inputs: Inputs, chat: Chat) -> None:
        zone = {"zone": inputs["zone"]}
        analyses = {}
        for analyst in ANALYSTS:
            findings = inputs["evidence"][inputs["zone"]][analyst]
            findings = [each for each in findings if {*each["outcomes"]} <= {*kept} and (expert or not each["expert"])]
            analyses[analyst] = await chat(Prompt(f"{analyst}.jinja"), zone | {"findings": findings}, shared=True)
        day = zone | {
            "month_name": inputs["month_name"],
            "levels": {name: inputs["levels"][name] for name in kept},
            "drivers": {name: inputs["drivers"][name] for name in kept},
            "expert_level": inputs["expert_level"] if expert else None,
            "analyses": analyses,
        }
        day["explanation"] = await chat(Prompt("sample.jinja"), day)
        day["report"] = await chat(Prompt("report.jinja"), day)
        await chat(CLASSIFIER, day)

    return Pipeline(run, about=about, versus=versus)
