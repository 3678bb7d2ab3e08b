"""The published figures, from the release's stored answers."""

import pandas as pd
import pytest

from support import release_aerial
from support.release_files import copy_heads, import_run, model_in
from support.runs import row

QWEN = f"bedrock_{release_aerial.MODEL}"


@pytest.fixture(scope="module")
def imported(real, cli, tmp_path_factory):
    return import_run(cli, release_aerial.write(real, tmp_path_factory.mktemp("aerial") / "release"))


@pytest.mark.parametrize(("protocol", "clusters"), [("paper", 390), ("default", 34)])
def test_the_published_figures(imported, cli, protocol, clusters):
    rows = cli("score", imported, "--protocol", protocol, "--json").json
    qwen = model_in(rows)
    for metric, system, arm, right, items in [
        ("accuracy", "rules", None, 48, 48),
        ("accuracy", "majority", None, 256, 408),
        ("accuracy", "hybrid", None, 271, 408),
        ("accuracy", qwen, "bare", 252, 408),
        ("accuracy", qwen, "grounded", 252, 408),
        ("accuracy_closed_form", qwen, "bare", 35, 48),
        ("accuracy_closed_form", qwen, "grounded", 37, 48),
        ("accuracy_rest", qwen, "bare", 217, 360),
        ("accuracy_rest", qwen, "grounded", 215, 360),
    ]:
        level = row(rows, metric, system, arm)
        assert (level["value"], level["items"]) == (pytest.approx(right / items), items)
    gain = row(rows, "accuracy", qwen, "grounded", (qwen, "bare"))
    assert gain["low"] < 0 < gain["high"] and gain["clusters"] == clusters


def test_five_closed_form_items_are_clipped(imported, cli):
    assert row(cli("score", imported, "--without-flagged", "--json").json, "accuracy", "rules")["items"] == 43


def test_accuracy_by_type_category_and_label_source(imported, real, cli):
    fields = ("question_type", "category", "label_source")
    rows = cli("score", imported, "--metric", "accuracy", *(f"--by={field}" for field in fields), "--json").json
    kinds = pd.DataFrame(release_aerial.question_types(real).values())
    table = pd.DataFrame(release_aerial.table(real, "items-408.csv")).merge(kinds)
    table["question_type"] = table.question_id
    table["label_source"] = table.answer_provenance.replace({"mllm_verified": "model", "object_detector": "detector"})
    for field in fields:
        for arm in ("bare", "grounded"):
            for value, accuracy in (table.answer == table[f"qwen_{arm}"]).groupby(table[field]).mean().items():
                assert row(rows, "accuracy", model_in(rows), arm, by=field, slice=value)["value"] == pytest.approx(
                    accuracy
                )


def test_the_releases_own_first_lines_import(real, cli, tmp_path):
    import_run(cli, copy_heads(real, "aerial", tmp_path / "release/task-wildfirevqa"))
    rows = cli("score", tmp_path / "run", "--json").json
    assert row(rows, "accuracy", QWEN, "bare")["answered"] == row(rows, "accuracy", "rules")["items"] == 5
