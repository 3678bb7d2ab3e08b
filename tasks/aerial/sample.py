"""Generated frames in FLAME 3's layout, and generated questions on them in WildFireVQA's."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from ai4fire.data.images import encode_jpeg
from ai4fire.task import Array, Inputs, Sample, Seen

from .labels import FIRE_CELSIUS, HIGH_GAIN_CEILING, closed_form_answer
from .thermal import summarise

FRAMES = 24
WIDTH, HEIGHT = 160, 128
CORNERS = ["Top-left", "Top-right", "Bottom-left", "Bottom-right"]
CATEGORIES = {
    "CL": "Classification",
    "CM": "Cross-Modal Reasoning",
    "DS": "Distribution and Segmentation",
    "FP": "Flight Planning",
    "LD": "Localization and Direction",
    "PD": "Presence and Detection",
}
QUESTIONS = {
    "CL1": ("How is the fire behaving?", ["Active fire", "Smoldering", "Extinguished", "No fire"]),
    "CL3": ("How green are the plants?", ["Lush/Green", "Dry/Cured"]),
    "CMR4": ("How hot is the hottest spot, in °C?", ["200-300", "300-400", "400-500", ">500", "No fire detected"]),
    "DS1": ("How do the hotspots lie?", ["Scattered", "Concentrated", "No active hotspots"]),
    "DS6": ("How much of the view does smoke hide?", ["1-25%", "25-50%", "No smoke"]),
    "DS7": ("How much of the scene is at 400 °C or more?", ["<2%", "2-4%", "4-6%", ">6%", "None"]),
    "DS8": ("How much of the scene is at 200 °C or more?", ["<5%", "5-10%", "10-15%", ">15%", "None"]),
    "FP2": ("How high is the drone?", ["0-50 m", "50-100 m"]),
    "LD1": ("Which part of the frame is hottest?", [*CORNERS, "No hotspots"]),
    "LD3": ("Where does the smoke start?", [*CORNERS, "No smoke visible"]),
    "PD1": ("Does the frame hold a hotspot?", ["Yes", "No"]),
    "PD2": ("Can smoke be seen?", ["Yes", "No"]),
    "PD7": ("Is there heat apart from the main fire?", ["Yes", "No", "No fire"]),
}


def write(folder: Path) -> Path:
    from PIL import Image

    random = np.random.default_rng(8)
    on_disk = random.permutation(FRAMES) + 1  # renumbered, as the public subset is
    photos, tiffs = folder / "Fire" / "RGB" / "Corrected FOV", folder / "Fire" / "Thermal" / "Celsius TIFF"
    photos.mkdir(parents=True)
    tiffs.mkdir(parents=True)
    records: list[Inputs] = [{"prompt_template": "Generated questions on generated frames."}]
    for number in range(1, FRAMES + 1):
        colours, celsius, labels = _scene(random, clipped=number % 12 == 5)
        (photos / f"{on_disk[number - 1]:05d}.JPG").write_bytes(encode_jpeg(Image.fromarray(colours), 85))
        Image.fromarray(celsius).save(tiffs / f"{on_disk[number - 1]:05d}.TIFF")
        summary = summarise(celsius.astype(float))
        records += [
            {
                "question_id": kind,
                "category": CATEGORIES[kind[:2]],
                "question": question,
                "options": options,
                "answer": closed_form_answer(kind, summary) or labels[kind],
                "applicability_score": 1.0,
                "temp_summary": summary,
                "image_id": f"{number:05d}",
                "rgb_path": f"Flame 3 Computer Vision Sets/Generated/Images/Fire/RGB/Corrected FOV/{number:05d}.JPG",
            }
            for kind, (question, options) in QUESTIONS.items()
        ]
    (folder / "vqa_response_Generated_FIRE.json").write_text(json.dumps(records), encoding="utf-8")
    return folder


def _spot(corner: int, radius: float) -> Array:
    rows, columns = np.ogrid[:HEIGHT, :WIDTH]
    x, y = WIDTH * (0.25 + corner % 2 / 2), HEIGHT * (0.25 + corner // 2 / 2)
    return np.asarray(np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / radius**2))


def _scene(random: np.random.Generator, *, clipped: bool) -> tuple[Array, Array, dict[str, str]]:
    corner, peak = int(random.integers(4)), 500 if clipped else random.choice([25, 120, 260, 380, 470, 580, 600])
    spotting, dry, thick, low = random.random(4) < (0.4, 0.6, 0.5, 0.65)
    heat = _spot(corner, random.uniform(8, 28)) + 0.8 * spotting * _spot(3 - corner, 5)
    celsius = np.minimum(random.normal(10, 2, heat.shape) + peak * heat, HIGH_GAIN_CEILING if clipped else np.inf)
    burning, smoking = celsius.max() >= FIRE_CELSIUS, peak > 100
    ground = np.array((140, 120, 70) if dry else (60, 120, 55)) + random.normal(0, 6, (HEIGHT, WIDTH, 1))
    colours = ground + (225 - ground) * smoking * _spot(corner, 55 if thick else 25)[..., None]
    labels = {
        "CL3": "Dry/Cured" if dry else "Lush/Green",
        "DS1": ("Scattered" if spotting else "Concentrated") if burning else "No active hotspots",
        "DS6": ("25-50%" if thick else "1-25%") if smoking else "No smoke",
        "FP2": "0-50 m" if low else "50-100 m",
        "LD1": CORNERS[corner] if burning else "No hotspots",
        "LD3": CORNERS[corner] if smoking else "No smoke visible",
        "PD1": "Yes" if burning else "No",
        "PD2": "Yes" if smoking else "No",
        "PD7": ("Yes" if spotting else "No") if burning else "No fire",
    }
    return colours.clip(0, 255).astype(np.uint8), celsius.astype(np.float32), labels


def _impressions(seen: Seen) -> dict[str, str]:
    """What a glance at the colour picture suggests, by question type."""
    from PIL import Image

    with Image.open(seen.images[0]) as image:
        red, green, blue = np.asarray(image.convert("RGB").resize((2, 2), Image.Resampling.BOX), float).reshape(4, 3).T
    colour = {"CL3": "Dry/Cured" if red.sum() > green.sum() else "Lush/Green"}
    if np.ptp(blue) < 10:
        return {kind: options[-1] for kind, (_, options) in QUESTIONS.items()} | colour
    corner = CORNERS[blue.argmax()]
    cover = "25-50%" if np.ptp(blue) > 70 else "1-25%"
    return {"CL1": "Active fire", "LD1": corner, "LD3": corner, "PD1": "Yes", "PD2": "Yes", "DS6": cover} | colour


def reply(seen: Seen) -> str:
    """Goes by the numbers where they settle the question, else by a glance, else by a guess that favours the top."""
    options = re.findall(r"^- (.+)$", seen.text, re.M) or ["No"]
    kind = next((kind for kind, (question, _) in QUESTIONS.items() if question in seen.text), "")
    numbers = re.search(r'\{"max".*?\}', seen.text)
    answer: Any = (numbers and closed_form_answer(kind, json.loads(numbers[0]))) or _impressions(seen).get(kind)
    if answer not in options or seen.chance > 0.9:
        answer = options[int((seen.chance * 100 % 1) ** 2 * len(options))]
    return json.dumps({"answer": answer, "applicability_score": 0.8})


SAMPLE = Sample(write, reply, options={"per_type": 6})
