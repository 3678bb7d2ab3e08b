"""The Python twins take a DataFrame wherever they take a table. The data are the generated examples."""

import inspect

import pandas as pd
import pytest

import ai4fire


@pytest.fixture(scope="module")
def folder(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("starter")
    assert all(row["written"] for row in cli("init", folder, "--json").json)
    return folder


@pytest.mark.parametrize(
    ("file", "call"),
    [
        ("panel.csv", lambda table, _: ai4fire.signal(table, level="danger", outcome="fires", resamples=200)),
        ("fires.csv", lambda table, _: ai4fire.audit(table, "escaped", group="fire")[["key", "severity"]]),
        ("questions.csv", lambda table, out: ai4fire.build("custom", table, out)),
        ("forecasts.csv", lambda table, out: ai4fire.run(task="custom", source=table, out=out)),
    ],
)
def test_a_dataframe_gives_what_its_file_gives(folder, tmp_path, file, call):
    table = pd.read_csv(folder / file, index_col=0)
    expected = call(folder / file, tmp_path / "file")
    assert len(expected)
    pd.testing.assert_frame_equal(call(table, tmp_path / "frame"), expected)


def test_predictions_and_exclusions(folder, tmp_path):
    items = ai4fire.build("custom", folder / "questions.csv", tmp_path)
    ai4fire.import_predictions(items[["item_id", "answer"]], tmp_path, name="oracle")
    scores = ai4fire.score(tmp_path, exclude=items[["item_id"]].head(2), metric="headline")
    (level,) = scores.query("system == 'oracle' and versus_system.isna()").to_dict("records")
    assert (level["value"], level["items"]) == (1, len(items) - 2)


@pytest.mark.parametrize("name", sorted(set(ai4fire.__all__) - {"InputError"}))
def test_a_notebook_can_show_each_signature(name):
    assert inspect.signature(getattr(ai4fire, name)).return_annotation is not inspect.Signature.empty
