import sys

import pytest
import yaml

from ai4fire.data.panel_sample import sample_tables

QUICK = {"zones": 2, "days": 4, "gru_units": 8, "gru_updates": 40, "weight_steps": 1}


@pytest.fixture
def panel():
    """Generated: 8 zones by 91 days of 2021, 2022 and 2023."""
    return sample_tables()[0]


@pytest.fixture
def without_gru(monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)


@pytest.fixture
def manifest(tmp_path):
    """Saves a panel and a manifest that runs the task on it."""

    def write(panel, *, models=(), options=None, **entry):
        panel.to_csv(tmp_path / "panel.csv", index=False)
        task = {"task": "risk", "source": "panel.csv", "options": QUICK | (options or {})} | entry
        (tmp_path / "risk.yaml").write_text(yaml.safe_dump({"models": list(models), "tasks": [task]}), encoding="utf-8")
        return tmp_path / "risk.yaml"

    return write
