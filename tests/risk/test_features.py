import numpy as np

from ai4fire.tasks.risk.options import RiskOptions
from ai4fire.tasks.risk.source import read_history


def test_weather_taken_at_the_fire_is_used_a_day_late(panel, tmp_path):
    random, burning = np.random.default_rng(0), panel.fires > 0
    wind, false_alarm = random.uniform(1, 40, len(panel)), random.random(len(panel)) < 0.01
    panel.assign(
        wind_at_scene=np.where(burning | false_alarm, wind, np.nan),
        gust_at_scene=np.where(burning, wind, -999),
        rain=wind * (random.random(len(panel)) < 0.1),
    ).to_csv(tmp_path / "panel.csv", index=False)
    history = read_history(tmp_path / "panel.csv", RiskOptions())
    assert set(history.same_day) == {"temperature", "rain"}
    assert set(history.afterwards) == {"wind_at_scene", "gust_at_scene"}
