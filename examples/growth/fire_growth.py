"""Tomorrow's growth of a fire, in hectares: does a wind forecast help a model as much as it helps a regression?"""

import numpy as np

from ai4fire.data.table import read_table
from ai4fire.scoring.answers import final_line
from ai4fire.scoring.metrics import mae, share
from ai4fire.scoring.values import number
from ai4fire.task import Comparator, Item, ItemSet, Options, Prompt, Ratio, Sample, Skipped, Source, Task

ASK = "A wildfire grew by {{ today }} ha today. How many hectares will it add tomorrow? End with ANSWER: <number>."


class Split(Options):
    test_from: int = 2022  # earlier years train the comparator and are not scored


def build(source, options):
    table = read_table(source, ["fire", "year", "day", "today", "wind", "tomorrow"])
    numbers = [table.numbers(name, blanks=False) for name in ("year", "today", "wind", "tomorrow")]
    items = [
        Item(f"{fire}/{day}", fire, {"today": today, "wind": wind}, tomorrow, {"year": int(year)})
        for fire, day, year, today, wind, tomorrow in zip(table.text("fire"), table.text("day"), *numbers, strict=True)
    ]
    earlier = [item for item in items if item.meta["year"] < options.test_from]
    return ItemSet([item for item in items if item.meta["year"] >= options.test_from], training=earlier)


def wind_fit(inputs, training):
    if not training:
        raise Skipped("no fire is earlier than test_from")
    terms = [[item.inputs["today"], item.inputs["today"] * item.inputs["wind"]] for item in training]
    calm, windy = np.linalg.lstsq(terms, [item.answer for item in training])[0]
    return [max(0, day["today"] * (calm + windy * day["wind"])) for day in inputs]


def write_sample(folder):
    random, lines = np.random.default_rng(0), ["fire,year,day,today,wind,tomorrow"]
    for n in range(96):
        today, wind, luck = random.integers(20, 500), random.integers(5, 45), random.lognormal(0, 0.4)
        lines.append(f"generated-{n // 4},{2020 + n // 24},{n % 4},{today},{wind},{today * wind / 20 * luck:.0f}")
    (folder / "growth.csv").write_text("\n".join(lines), encoding="utf-8")
    return folder / "growth.csv"


task = Task(
    name="growth",
    question="How many hectares will this fire add tomorrow?",
    source=Source("A table of fire days: fire, year, day, today, wind, tomorrow"),
    options=Split,
    build=build,
    arms={"bare": Prompt(ASK), "grounded": Prompt("Tomorrow's wind is forecast at {{ wind }} km/h. " + ASK)},
    answer=final_line(number(0)),
    fallback=lambda day: day["today"],
    metrics=[mae, share("surprised", lambda a: Ratio(a.reference > 2 * a.value), "grew over twice as much", "lower")],
    comparators=[Comparator("wind_fit", wind_fit)],
    sample=Sample(write_sample, lambda seen: f"ANSWER: {500 * seen.chance:.0f}"),
)
