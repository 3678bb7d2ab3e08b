"""The hazards that the papers' authors found by hand, found with no column or value named."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

import ai4fire
from ai4fire.tasks.danger.sample import write as write_mesogeos


def by_key(findings):
    return {each["key"]: each for each in findings.to_dict("records")}


@pytest.mark.parametrize("group", [None, "sample"])
def test_burned_area_is_a_warning_on_four_real_samples(real, group):
    found = ai4fire.audit([real / "data/mesogeos" / name for name in ("positives.csv", "negatives.csv")], group=group)
    first = found.iloc[0]
    assert (first.key, first.severity, first.evidence["groups_with"]) == ("leakage:burned_area_has", "warning", 2)


@pytest.mark.parametrize("group", [None, "sample"])
def test_burned_area_is_a_hazard_on_many_generated_samples(tmp_path, group):
    write_mesogeos(tmp_path, {(2016, 2022): 150})
    found = ai4fire.audit(["positives.csv", "negatives.csv"], group=group)
    assert found[found.severity == "hazard"].key.tolist() == ["leakage:burned_area_has"]


def test_repeated_thermal_extremes(real):
    found = by_key(ai4fire.audit(real / "reference/aerial/closed-form-48.csv", task="aerial", checks="clipping"))
    assert {key: (each["count"], each["evidence"]["kind"], each["severity"]) for key, each in found.items()} == {
        "clipping:max:187.424": (5, "hidden ceiling", "hazard"),
        "clipping:max:608.69": (8, "ceiling", "warning"),
        "clipping:min:-22.789": (18, "hidden floor", "warning"),
        "clipping:min:-40.559": (7, "floor", "warning"),
    }
    assert "under the label threshold 200" in found["clipping:max:187.424"]["message"]


def test_closed_form_types_are_found_from_the_table_alone(real):
    found = ai4fire.audit(
        real / "reference/aerial/closed-form-48.csv", "answer", by="question_id", checks="threshold_rule"
    )
    assert sorted(found.key) == [f"threshold_rule:max:{kind}" for kind in ("CL1", "CMR4", "DS7", "DS8")]


def test_the_ceiling_in_the_willamette_tiffs(real):
    found = by_key(ai4fire.audit_task("aerial", real / "data/flame3"))
    assert found["clipped_rasters:maximum:500"]["evidence"]["pixels"] == [21, 9, 67]
    assert found["clipped_rasters:maximum:187.424"]["evidence"]["thresholds_crossed"] == [200]
    assert found["clipped_rasters:minimum:-22.789"]["count"] == 3
    assert "Only the source was checked" in found["build"]["message"]


def test_the_time_gap_of_the_first_smoke_design(real, tmp_path):
    for item in pd.read_csv(real / "reference/smoke/items-224.csv").itertuples():
        (tmp_path / item.sequence).mkdir(exist_ok=True)
        stem = item.item_id.removeprefix(f"figlib-{item.sequence}-")
        Image.new("RGB", (96, 96), (item.Index, 90, 90)).save(tmp_path / item.sequence / f"{stem}.jpg")  # generated
    gap = by_key(ai4fire.audit_task("smoke", tmp_path, options={"design": "first"}))["time_gap:gap_seconds"]
    assert (gap["severity"], gap["count"]) == ("hazard", 196)
    assert gap["evidence"]["seconds"] == {"false": [539, 1801], "true": [2639, 4800]}


def test_captions_on_real_frames_until_they_are_masked(real):
    exclude = [path.name for path in (real / "data/figlib/HPWREN-FIgLib-Data").glob("2016*")]
    first, masked = (
        by_key(ai4fire.audit_task("smoke", real / "data/figlib", options={"design": design, "exclude": exclude}))
        for design in ("first", "matched")
    )
    assert first["caption:frame"]["evidence"]["captioned"] == first["caption:frame"]["evidence"]["tried"] == 16
    assert "caption:frame" not in masked


def test_text_dates_in_the_sixth_edition_only(real):
    sixth, reshaped = (
        real / "data/fpa-fod" / name for name in ("ed6_class_G_1992_2020.csv.gz", "ed4_1997_with_county.csv.gz")
    )
    found = ai4fire.audit(sixth)
    assert found[found.severity != "note"].key.tolist() == ["text_dates:DISCOVERY_DATE", "text_dates:CONT_DATE"]
    assert ai4fire.audit(reshaped, checks="text_dates").empty


def test_fire_weather_indices_nearly_separate_the_algerian_fires(real, cli):
    path = real / "data/algerian-forest-fires/Algerian_forest_fires_dataset_UPDATE.csv"
    found = cli("audit", "table", path, "--label", "classes", "--json").json
    leaks = {each["column"]: each["evidence"]["auroc"] for each in found if each["check"] == "leakage"}
    rows = [line.split(",") for line in path.read_text().splitlines() if line[:1].isdigit() and line.count(",") == 13]
    fire, numbers = [row[-1].strip() == "fire" for row in rows], np.array([row[:-1] for row in rows], float)
    columns = {"ISI": 10, "FFMC": 7, "FWI": 12}
    assert leaks == pytest.approx({name: roc_auc_score(fire, numbers[:, place]) for name, place in columns.items()})
    assert {tuple(each["ids"]) for each in found if each["check"] == "malformed"} == {("row 166",)}
