"""Generated questions about made-up fires, and the simulated model's way with them."""

import csv
import random
import re
from pathlib import Path

from ai4fire.task import Sample, Seen

CAUSES = ("lightning", "campfire", "debris burning", "power line")
WINDS = ("north", "east", "south", "west")
FIRES = 20


def write(folder: Path) -> Path:
    generator, path = random.Random(7), folder / "questions.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["id", "question", "answer", "options", "tolerance", "grounding", "cluster", "topic"])
        for number in range(1, FIRES + 1):
            fire = f"Generated Fire {number}"
            cause, wind, acres = generator.choice(CAUSES), generator.choice(WINDS), generator.randrange(40, 9000)
            log = f"{fire}. Cause: {cause}. Size: {acres} acres. Wind: {wind}."
            questions = {
                "cause": (f"What caused {fire}?", cause, "|".join(CAUSES), ""),
                "size": (f"What size did {fire} reach, in acres?", acres, "", "5%"),
                "wind": (f"From which direction did the wind drive {fire}?", wind, "", ""),
            }
            rows.writerows([f"fire{number}-{topic}", *row, log, fire, topic] for topic, row in questions.items())
    return path


def reply(seen: Seen) -> str:
    """It usually finds a fact in the background, and guesses without one."""
    background, _, question = seen.text.rpartition("\n\nEnd your")[0].rpartition("Background:\n")[2].partition("\n\n")
    for topic, fact in re.findall(r"(\w+): (\d+|[^.\n]+)", background if "Background:" in seen.text else ""):
        if topic.lower() in question.lower() and seen.chance < 0.85:
            return f"The background gives it.\nANSWER: {fact}"
    guesses = re.findall(r"^(?:[A-Z]\)|-) (.+)$", seen.text, re.M) or (WINDS if "direction" in seen.text else ["500"])
    if "probability of yes" in seen.text:
        guesses = [f"{seen.chance:.2f}"]
    return f"This is a guess.\nANSWER: {guesses[int(seen.chance * 1000) % len(guesses)]}"


SAMPLE = Sample(write, reply)
