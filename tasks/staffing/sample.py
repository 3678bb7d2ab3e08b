"""Generated situation reports in the ICS-209-PLUS layout, and a simulated forecaster."""

import csv
import random
import re
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from ai4fire.task import Sample, Seen

from .options import FIELDS

INCIDENTS_BY_YEAR = {2013: 25, 2014: 25, 2015: 14, 2016: 14}
_GRADES = ("Low", "Medium", "High", "Extreme")


def _incident(generator: random.Random, year: int, number: int) -> Iterator[dict[str, object]]:
    """Crews build up while the fire grows, hold for a while, and leave as it is contained."""
    start, days = date(year, 6, 1) + timedelta(generator.randrange(100)), generator.randint(8, 24)
    staff, acres, cost = generator.lognormvariate(4.3, 0.9), generator.lognormvariate(6, 1.2), 0.0
    fixed = {
        "incident_id": f"{year}_{number:04d}_GENERATED",
        "incident_name": f"Generated {number}",
        "state": generator.choice(("AZ", "CA", "ID", "MT", "OR", "WA")),
        "start_year": year,
        "cause": generator.choice("LHU"),
        "terrain": generator.choice(_GRADES),
        "fuel_model": generator.choice(("Timber", "Brush", "Short grass")),
    }
    for day in range(days):
        active = max(0.0, 1 - 2 * day / days)
        grown = acres * active * generator.random() * 0.5
        acres, cost = acres + grown, cost + staff * 900
        yield fixed | {
            "report_date": f"{start + timedelta(day)} 18:00:00",
            "personnel": round(staff),
            "acres": round(acres),
            "new_acres": round(grown),
            "percent_contained": 5 * round(20 * (day / days) ** 1.5),
            "aerial_resources": round(staff / 60 * (0.3 + active)),
            "cost_to_date": round(cost, -3),
            "structures_destroyed": 0,
            "growth_potential": _GRADES[round(3 * active)],
            "evacuation_in_progress": active > 0.7,
            "weather_concerns": "hot and dry, gusts in the afternoon" if active > 0.5 else "",
        }
        if generator.random() < 0.7:
            staff = max(2.0, staff * generator.lognormvariate(0.2 - 0.45 * day / days, 0.12))


def write(folder: Path) -> Path:
    generator, path = random.Random(209), folder / "generated_sitreps.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(FIELDS.values())
        for year, incidents in INCIDENTS_BY_YEAR.items():
            for number in range(incidents):
                writer.writerows([day.get(field) for field in FIELDS] for day in _incident(generator, year, number))
    return path


def reply(seen: Seen) -> str:
    """Like real models, it mostly repeats today's count, and mostly copies a median when it is shown one."""
    if not (history := re.search(r"^Personnel, oldest day first: (.+)$", seen.text, re.M)):
        return "I cannot find a personnel count in this report."
    counts = [float(count) for count in history[1].split(", ")]
    printed = re.search(r"^Median ratio of these days: (\S+)$", seen.text, re.M)
    listed = [float(ratio) for ratio in re.findall(r"\(ratio (\S+)\)", seen.text)]
    if printed and seen.chance < 0.8:
        ratio, reason = float(printed[1]), "Applied the median ratio of the earlier fires."
    elif listed and seen.chance < 0.5:
        ratio, reason = sum(listed) / len(listed), "Followed the earlier fires."
    elif seen.chance < 0.6 or len(counts) < 2:
        ratio, reason = 1.0, "Nothing in the report points to a change."
    else:
        ratio, reason = (counts[-1] / max(counts[-2], 1)) ** 0.5, "The last change should go on, more slowly."
    return f'{{"personnel": {round(counts[-1] * ratio)}, "reasoning": "{reason}"}}'


SAMPLE = Sample(write, reply, options={"per_year": 20})
