"""A generated database in FPA-FOD's layout, and a simulated model. No row is a real fire."""

import re
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ai4fire.task import Inputs, Sample, Seen

from .families import FAMILIES, Family
from .schema import CAUSE, CAUSES, CLASS_STARTS, COLUMNS, MISSING_CAUSE, ORIGIN, SEASONS, SIZE_CLASSES, STATES, TABLE
from .wording import PLAIN_WORDS, QUESTIONS, SEASON_WORDS
from .worker import ERROR

BATCH_ROWS = 50_000
PLACES = ("ALDER", "BADGER", "CINDER", "DRY", "ELK", "FLINT", "GRANITE", "HERON", "IRON", "JUNIPER", "KETTLE")
FEATURES = ("CREEK", "RIDGE", "FLAT", "GULCH", "MESA", "LAKE", "BUTTE")


def write_database(path: Path, rows: int, states: int = len(STATES)) -> Path:
    """Every column of the 6th edition, in no order. States differ in their number of fires and in their causes."""
    random = np.random.default_rng(0)
    codes = np.array(list(STATES))[np.linspace(0, len(STATES) - 1, states).astype(int)]
    weights = random.lognormal(0, 0.9, (states, 1)) * random.lognormal(0, 0.35, (states, 29))
    usual_cause = random.integers(len(CAUSES), size=states)
    days = [date(1992, 1, 1) + timedelta(day) for day in range(29 * 366)]
    written = np.array([f"{day.month}/{day.day}/{day.year}" for day in days])
    new_year = np.array([(date(1992 + year, 1, 1) - days[0]).days for year in range(29)])
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE {TABLE} ({', '.join(f'{name} {kind}' for name, (kind, _) in COLUMNS.items())})")
        for start in range(0, rows, BATCH_ROWS):
            count = min(BATCH_ROWS, rows - start)
            ids = np.arange(start, start + count) + 1
            state, year = np.divmod(random.choice(weights.size, count, p=(weights / weights.sum()).ravel()), 29)
            day = np.clip(random.normal(190, 75, count), 1, 360).astype(int)
            size = np.round(np.minimum(random.lognormal(1.5, 3.2, count), random.uniform(2e4, 5e5, count)) + 0.01, 2)
            chosen = np.where(random.random(count) < 0.35, usual_cause[state], random.integers(len(CAUSES), size=count))
            cause = np.array(list(CAUSES))[chosen]
            county = random.integers(6, size=count)
            columns: dict[str, Any] = {
                "FOD_ID": ids,
                "FPA_ID": np.char.add("GENERATED-", ids.astype(str)),
                "FIRE_NAME": np.array([f"{a} {b}" for a in PLACES for b in FEATURES])[random.integers(77, size=count)],
                "FIRE_YEAR": 1992 + year,
                "DISCOVERY_DATE": written[new_year[year] + day - 1],
                "DISCOVERY_DOY": day,
                ORIGIN: np.where(np.isin(cause, ("Natural", MISSING_CAUSE)), cause, "Human"),
                CAUSE: cause,
                "CONT_DATE": written[new_year[year] + day + ids % 4 - 1],
                "CONT_DOY": day + ids % 4,
                "FIRE_SIZE": size,
                "FIRE_SIZE_CLASS": np.array(list(SIZE_CLASSES))[np.searchsorted(CLASS_STARTS, size, side="right")],
                "LATITUDE": np.round(random.uniform(25, 49, count), 5),
                "LONGITUDE": np.round(random.uniform(-124, -70, count), 5),
                "STATE": codes[state],
                "FIPS_CODE": (90_001 + 100 * state + county).astype(str),
                "FIPS_NAME": np.array([f"{place.title()} County" for place in PLACES])[county],
            }
            values = ", ".join("?" if name in columns else "'generated'" for name in COLUMNS)
            batch = (columns[name].tolist() for name in COLUMNS if name in columns)
            database.executemany(f"INSERT INTO {TABLE} VALUES ({values})", zip(*batch, strict=True))
    return path


@cache
def _pattern(template: str) -> re.Pattern[str]:
    return re.compile("Question: " + re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+?)", re.escape(template)) + "$", re.M)


def _understand(text: str) -> tuple[Family, dict[str, Any], bool] | None:
    """The family and parameters of the question, and whether it is in plain language."""
    found = [
        (name, template == wordings.plain, match.groupdict())
        for name, wordings in QUESTIONS.items()
        for template in wordings
        if (match := _pattern(template).search(text))
    ]
    if not found:
        return None
    name, plain, said = max(found, key=lambda reading: len(reading[2]))
    parameters: dict[str, Any] = {}
    for key, words in said.items():
        codes = {phrase: code for code, phrase in (PLAIN_WORDS | {"season": SEASON_WORDS}).get(key, {}).items()}
        stored = words[1:-1].replace("''", "'") if words.startswith("'") else codes.get(words, words)
        parameters[key] = int(words) if words.isdigit() and key.endswith("year") else stored
    return FAMILIES[name], parameters, plain


def _guess(family: Family, parameters: Inputs, chance: float) -> object:
    if chance < 0.35:
        return "unknown"
    guesses = {
        "largest_fire_name": "BADGER CREEK",
        "top_cause_state_year": "Natural",
        "peak_year_state": parameters.get("first_year", 0) + int(chance * 100) % 10,
        "top_state_for_cause": "AK",
    }
    return guesses.get(family.name, round(100 * chance**3))


def _reply(seen: Seen) -> str | Inputs:
    """Guesses without the tool. With it, slips as real models do: above all, by comparing dates as text."""
    if not (understood := _understand(seen.text)):
        return "ANSWER: unknown"
    family, parameters, plain = understood
    if seen.tool_results and not seen.tool_results[-1].startswith(ERROR):
        value = seen.tool_results[-1].split("\n")[1]
        return f"The query returned {value}.\nANSWER: {'unknown' if value in ('NULL', '(no rows)') else value}"
    if not seen.tools or len(seen.tool_results) > 1 or seen.chance > 0.97:
        return f"I have no figure for this.\nANSWER: {_guess(family, parameters, seen.chance)}"
    query = family.reference_query(parameters)
    if "season" in parameters and "month/day/year" not in seen.text and seen.chance < 0.7:
        start, end, _ = SEASONS[parameters["season"]]
        year = parameters.get("year") or parameters["first_year"]
        query = query.partition("DISCOVERY_DOY")[0] + (
            f"DISCOVERY_DATE BETWEEN '{date(year, *start)}' AND '{date(year, *end)}'"
        )
    elif plain and "state" in parameters and seen.chance < 0.15:
        query = family.reference_query(parameters | {"state": STATES.get(parameters["state"])})
    elif not seen.tool_results and seen.chance < 0.1:
        query = query.replace("FIRE_YEAR", "YEAR")
    return {"sql": query}


SAMPLE = Sample(lambda folder: write_database(folder / "generated-fpa-fod.sqlite", 20_000, states=16), _reply)
