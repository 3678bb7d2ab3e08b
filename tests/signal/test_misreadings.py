"""Tables and lists that look fine, and would give a wrong score if taken at their word."""

import numpy as np
import pandas as pd
import pytest

import ai4fire
from ai4fire.errors import InputError


@pytest.fixture
def incidents(examples):
    return pd.read_csv(examples / "incidents.csv")


@pytest.fixture
def score(save):
    def call(panel, incidents=None, **options):
        listed = None if incidents is None else save(incidents, "incidents.csv")
        result = ai4fire.signal(save(panel), level="danger", outcome="fires", incidents=listed, resamples=0, **options)
        return result.query("kind == 'signal'")["score"].tolist(), " ".join(result.attrs["notes"])

    return call


def test_zones_outside_a_busy_list_are_unknown(score, panel, incidents):
    kept = ["Coast", "Delta", "Forest", "Hills"]
    scores, notes = score(panel, incidents[incidents.zone.isin(kept)])
    assert scores == pytest.approx(score(panel[panel.zone.isin(kept)])[0])
    assert "'Islands'" in notes and "unknown, not 0" in notes


def test_a_zone_without_incidents_is_quiet_where_others_have_few(score, panel, incidents):
    few = pd.concat([incidents.query("zone not in ('Coast', 'Delta')"), incidents.query("zone == 'Delta'")[:3]])
    counts = few.groupby(["date", "zone"]).size().reindex(pd.MultiIndex.from_frame(panel[["date", "zone"]]))
    scores, notes = score(panel, few)
    assert scores == pytest.approx(score(panel.assign(fires=counts.fillna(0).to_numpy()))[0])
    assert "'Coast': they count as 0" in notes


def test_a_hole_in_the_list_is_named(score, panel, incidents):
    assert "No incident" not in score(panel, incidents)[1]
    assert (
        "31 dates between 2022-06-30 and 2022-08-01" in score(panel, incidents[incidents.date.str[:7] != "2022-07"])[1]
    )


def test_zones_match_through_punctuation_and_spreadsheet_decimals(score, panel, incidents):
    ours = {"Coast": "St. Ann", "Delta": "Alpes-Maritimes", "Forest": "07", "Hills": "-1", "Lakes": "1"}
    theirs = ours | {"Coast": "St Ann", "Delta": "alpes maritimes", "Forest": "7.0", "Plain": "Plain."}
    assert score(panel.replace(ours), incidents.replace(theirs))[0] == pytest.approx(score(panel)[0])


def test_initials_are_levels(score, panel):
    initials = panel.danger.map(dict(enumerate(["L", "M", "H", "VH", "E"])))
    assert score(panel.assign(danger=initials))[0] == score(panel)[0]


def with_totals(panel):
    totals = panel.groupby("date", as_index=False).agg(fires=("fires", "sum"), danger=("danger", "max"))
    return pd.concat([panel, totals.assign(zone="Region")])


def with_a_code_for_unknown(panel):
    return panel.assign(fires=panel.fires.mask(panel.index == 40, 9999))


def with_a_code_in_a_continuous_index(panel):
    return panel.assign(danger=panel.temperature.mask(panel.index == 40, -1) - 0.01)


def busy_days_alone(panel):
    busy = panel.assign(fires=panel.fires + (np.arange(len(panel)) % 3 == 0))
    return busy[(busy.fires > 0) | (busy.index % 97 == 0)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (with_totals, "'Region' is the sum of the other zones"),
        (with_a_code_for_unknown, "line 42.*9999.*code for unknown"),
        (with_a_code_in_a_continuous_index, "line 42.*stands apart"),
        (busy_days_alone, "only 6.% of the zone-days"),
    ],
)
def test_refusals_name_the_cause(score, panel, change, cause):
    with pytest.raises(InputError, match=cause):
        score(change(panel))


def test_a_period_cannot_end_before_it_starts(score, panel):
    with pytest.raises(InputError, match="--start 2023-01-01 is after --end 2022-01-01"):
        score(panel, start="2023-01-01", end="2022-01-01")
