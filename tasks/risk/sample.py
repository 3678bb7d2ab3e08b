"""A generated panel, and a simulated model that merges the levels it is shown."""

import re
from pathlib import Path
from statistics import fmean

from ai4fire.task import Sample, Seen


def _write(folder: Path) -> Path:
    from ai4fire.data.panel_sample import sample_tables, write_csv

    return write_csv(sample_tables()[0], folder / "panel.csv")


def _reply(seen: Seen) -> str:
    levels = [int(level) for level in re.findall(r"^- .*: level (\d)$", seen.text, re.M)]
    if not levels:
        figures = re.findall(r"^- (.*)", seen.text, re.M)
        return f"Simulated analysis of {len(figures)} lines of figures. The first: {figures[0] if figures else 'none'}"
    spread = max(levels) - min(levels)
    if '"level"' not in seen.text:
        advice = "Bring crews forward" if max(levels) > 2 else "Keep the usual cover"
        return f"Simulated assessment: the forecasts run from {min(levels)} to {max(levels)}. {advice}."
    level = round((fmean(levels) + max(levels)) / 2 + 1.4 * (seen.chance - 0.5))
    return f'{{"level": {min(4, max(0, level))}, "uncertainty": "{"high" if spread > 1 else "low"}"}}'


_SMALL = {"outcomes": ["fires", "resources"], "zones": 4, "days": 84, "first_day": "2023-06-22"}
SAMPLE = Sample(_write, _reply, _SMALL | {"gru_units": 8, "gru_updates": 80, "weight_steps": 2})
