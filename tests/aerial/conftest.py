import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support.building import built_table, refused


@dataclass
class Burn:
    """Generated frames in the public subset's layout, and generated questions on them."""

    folder: Path

    def frame(self, number, peak, state="Fire", shade=None):
        """Writes a frame and returns its summary, as a question file would state it."""
        celsius = np.random.default_rng([number, int(peak)]).uniform(0, 20, (32, 40)).astype(np.float32)
        celsius[0, :2] = peak, -22.789
        for path in (self.tiff(number, state), self.photo(number, state)):
            path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(celsius).save(self.tiff(number, state))
        Image.new("RGB", (40, 32), (shade or 10 * number, 90, 60)).save(self.photo(number, state))
        measured = {
            name: round(float(getattr(celsius.astype(float), name)()), 3) for name in ("min", "max", "mean", "std")
        }
        return measured | {"top3_mean": 0, "pct_over_200": 0, "pct_over_400": 0}

    def tiff(self, number, state="Fire"):
        return self.folder / state / "Thermal/Celsius TIFF" / f"{number:05d}.TIFF"

    def photo(self, number, state="Fire"):
        return self.folder / state / "RGB/Corrected FOV" / f"{number:05d}.JPG"

    @staticmethod
    def question(number, summary, kind="PD2", answer="Yes", place="Sycan/Sycan 2A/Images/Fire", **fields):
        return {
            "question_id": kind,
            "category": "Presence and Detection",
            "question": f"Generated question {kind}?",
            "options": ["Yes", "No", "No fire"],
            "answer": answer,
            "applicability_score": 1.0,
            "temp_summary": summary,
            "image_id": f"{number:05d}",
            "rgb_path": f"/home/a/Flame 3 Computer Vision Sets/{place}/RGB/Corrected FOV/{number:05d}.JPG",
        } | fields

    def ask(self, *records):
        self.folder.mkdir(exist_ok=True)
        file = self.folder / "vqa_response_generated.json"
        file.write_text(json.dumps([{"prompt_template": "generated"}, *records]), encoding="utf-8")
        return file


@pytest.fixture
def burn(tmp_path):
    return Burn(tmp_path / "FLAME 3 CV Dataset (Generated)")


@pytest.fixture
def build(tmp_path):
    return lambda *given, **options: built_table("aerial", tmp_path, *given, **options).set_index("item_id")


@pytest.fixture
def refusal(cli, tmp_path):
    return partial(refused, cli, "aerial", tmp_path)
