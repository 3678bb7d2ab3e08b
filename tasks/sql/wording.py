"""Each family's question in three wordings. The first two name columns and stored values; the third names neither."""

from typing import NamedTuple

from ai4fire.task import Inputs

from .schema import CAUSES, LARGE_CLASSES, SEASONS, STATES, literal


class Wordings(NamedTuple):
    literal: str
    reworded: str
    plain: str


_YEAR = "STATE = {state} and FIRE_YEAR = {year}"
_SPAN = "STATE = {state} and FIRE_YEAR from {first_year} through {last_year}"

QUESTIONS = {
    "count_state_year": Wordings(
        f"Count the rows where {_YEAR}.",
        "If you keep FIRE_YEAR = {year} and then STATE = {state}, how many rows remain?",
        "How many wildfires were recorded in {state} in {year}?",
    ),
    "count_cause_state_year": Wordings(
        f"Count the rows where NWCG_GENERAL_CAUSE = {{cause}}, {_YEAR}.",
        "If you keep FIRE_YEAR = {year}, then STATE = {state}, then NWCG_GENERAL_CAUSE = {cause}, "
        "how many rows remain?",
        "How many of the wildfires recorded in {state} in {year} were started by {cause}?",
    ),
    "count_county_year": Wordings(
        f"Count the rows where FIPS_NAME = {{county}}, {_YEAR}.",
        "If you keep FIRE_YEAR = {year}, then STATE = {state}, then FIPS_NAME = {county}, how many rows remain?",
        "In {year}, how many wildfires were recorded for this county of {state}: {county}?",
    ),
    "count_season_window": Wordings(
        f"Count the rows where {_YEAR} and the fire was discovered from {{season}}.",
        "If you keep FIRE_YEAR = {year}, then STATE = {state}, then discoveries from {season}, how many rows remain?",
        "How many wildfires were discovered in {state} from {season}, {year}?",
    ),
    "acres_state_year": Wordings(
        f"Add up FIRE_SIZE over the rows where {_YEAR}.",
        "If you keep FIRE_YEAR = {year} and then STATE = {state}, what does FIRE_SIZE come to in total?",
        "How many acres did the wildfires of {year} in {state} burn altogether?",
    ),
    "count_size_class_span": Wordings(
        f"Count the rows where FIRE_SIZE_CLASS = {{size_class}}, {_SPAN}.",
        "If you keep FIRE_YEAR from {first_year} through {last_year}, then STATE = {state}, "
        "then FIRE_SIZE_CLASS = {size_class}, how many rows remain?",
        "From {first_year} through {last_year}, how many wildfires in {state} were classed as burning {size_class}?",
    ),
    "largest_fire_name": Wordings(
        f"Give the FIRE_NAME of the row with the greatest FIRE_SIZE where {_YEAR}.",
        "If you keep FIRE_YEAR = {year} and then STATE = {state}, and rank by FIRE_SIZE with the greatest first, "
        "which FIRE_NAME is on top?",
        "What was the biggest wildfire of {year} in {state} called?",
    ),
    "largest_fire_size_span": Wordings(
        f"Give the greatest FIRE_SIZE where {_SPAN} and the fire was discovered from {{season}} of its year.",
        "If you keep FIRE_YEAR from {first_year} through {last_year}, then STATE = {state}, "
        "then discoveries from {season} of any year, how high does FIRE_SIZE go?",
        "Take the wildfires discovered in {state} from {season} in each of the years {first_year} through "
        "{last_year}. How many acres did the biggest burn?",
    ),
    "top_cause_state_year": Wordings(
        f"Give the commonest NWCG_GENERAL_CAUSE where {_YEAR}.",
        "If you keep FIRE_YEAR = {year} and then STATE = {state}, which NWCG_GENERAL_CAUSE has the most rows?",
        "What started more wildfires than anything else in {state} in {year}?",
    ),
    "human_share_state_year": Wordings(
        f"Give the percentage of rows with NWCG_CAUSE_CLASSIFICATION = 'Human' out of all rows where {_YEAR}, "
        "undetermined ones included.",
        "If you keep FIRE_YEAR = {year} and then STATE = {state}, and drop nothing else, "
        "NWCG_CAUSE_CLASSIFICATION = 'Human' holds for what percentage of the rows?",
        "Of all the wildfires in {state} in {year}, counting those of undetermined origin, "
        "what percentage were put down to people?",
    ),
    "peak_year_state": Wordings(
        f"Give the FIRE_YEAR with the most rows where {_SPAN}.",
        "If you keep FIRE_YEAR from {first_year} through {last_year} and then STATE = {state}, "
        "which FIRE_YEAR has the most rows?",
        "In which year from {first_year} through {last_year} did {state} record the most wildfires?",
    ),
    "top_state_for_cause": Wordings(
        "Give the STATE with the most rows where NWCG_GENERAL_CAUSE = {cause} and FIRE_YEAR = {year}.",
        "If you keep FIRE_YEAR = {year} and then NWCG_GENERAL_CAUSE = {cause}, which STATE has the most rows?",
        "In {year}, which state recorded the most wildfires started by {cause}?",
    ),
}

SEASON_WORDS = {name: season.words for name, season in SEASONS.items()}
PLAIN_WORDS = {"state": STATES, "cause": CAUSES, "size_class": LARGE_CLASSES}


def question(family: str, parameters: Inputs, wording: str = "literal") -> str:
    def said(name: str, value: str) -> str:
        if name == "season":
            return SEASON_WORDS[value]
        return PLAIN_WORDS.get(name, {}).get(value, value) if wording == "plain" else literal(value)

    template: str = getattr(QUESTIONS[family], wording)
    return template.format_map({name: said(name, value) for name, value in parameters.items()})
