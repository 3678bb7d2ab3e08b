import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import ai4fire
from ai4fire.api.maps import demo
from ai4fire.reporting.maps import print_maps


def test_the_verdicts_tell_skill_from_noise(cli, cube, save):
    text = cli("maps", save(cube), "--index", "good", "--index", "poor", "--fires", "fires").out
    verdicts = dict(line.split(": the top") for line in text.splitlines() if ": the top" in line)
    assert "better than a random map" in verdicts["good"]
    assert "better than" not in verdicts["poor"]
    assert "poor is worse than good" in text
    assert "Generated" not in text


@pytest.mark.filterwarnings("error::UserWarning")
def test_out_writes_page_figures_and_days_and_names_stay_text(cube, save, tmp_path):
    out, name = tmp_path / "out", "<b>$a^$"
    ai4fire.maps(save(cube), index=f"{name}=good", fires="fires", out=out)
    page = (out / "maps.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;$a^$" in page and name not in page
    assert {path.name for path in out.glob("figures/*.png")} == {"recall.png", "days-1.png"}
    days = pd.read_csv(out / "days.csv")
    assert days[f"hits:{name}"].tolist() == cube.fires.where(cube.good > 0.5).sum(["y", "x"]).values.tolist()
    drawn = (out / "figures" / "days-1.svg").read_text(encoding="utf-8")
    ranked = days.dropna(subset=f"recall:{name}")
    for title, rising in (("Best day", False), ("Worst day", True)):
        day = ranked.sort_values([f"recall:{name}", "fire_cells"], ascending=[rising, False]).date.iloc[0]
        assert f"{title}: {day}" in drawn


def test_a_season_without_fire_says_so(cli, cube, save, tmp_path):
    path = save(cube.assign(fires=0 * cube.fires))
    outcome = cli("maps", path, "--index", "good", "--fires", "fires", "--threshold", 0, "--out", tmp_path)
    assert "recall cannot be estimated" in outcome.out
    assert "recall cannot be estimated" in (tmp_path / "maps.html").read_text(encoding="utf-8")


def test_the_demo_is_labelled_and_its_two_forms_of_fires_agree(xr, tmp_path, capsys):
    result = demo(tmp_path)
    print_maps(result, brief=True)
    assert "Generated sample data" in capsys.readouterr().out
    assert "Generated sample data" in (tmp_path / "maps.html").read_text(encoding="utf-8")
    cube, points = tmp_path / "generated.nc", tmp_path / "generated-fires.csv"
    pd.testing.assert_frame_equal(result, ai4fire.maps(cube, index=["sharp", "rough"], fires=points, mask="corine"))


def test_without_the_extra_the_message_says_how_to_install_it(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "xarray", None)
    assert '".[maps]"' in cli("maps", "cube.nc", code=2).err
    with pytest.raises(ai4fire.InputError, match="pip install"):
        demo(tmp_path / "maps")
    assert not (tmp_path / "maps").exists()


def test_memory_is_that_of_a_few_days_not_of_the_cube(xr, save):
    index = np.random.default_rng(0).random((120, 300, 400), np.float32)
    dims, days = ("time", "y", "x"), pd.date_range("2021-01-01", periods=120)
    path = save(xr.Dataset({"index": (dims, index), "fires": (dims, index > 0.999)}, {"time": days}))
    ai4fire.maps(path, index="index", fires="fires", end="2021-01-01")  # imports are not the cube's memory
    tracemalloc.start()
    ai4fire.maps(path, index="index", fires="fires")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < index.nbytes / 4
