"""Opt-in: a text task against a real model. The smoke task's own check is in tests/smoke."""

from support.runs import row, write_manifest


def test_a_real_model_is_asked_and_scored_on_staffing(real, real_model, cli, tmp_path):
    source = real / "data/ics209/plus_layout_2004.csv"
    task = {"task": "staffing", "source": source, "options": {"years": [2004, 2004]}, "limit": 3}
    manifest = write_manifest(tmp_path / "m.yaml", [real_model | {"params": {"max_tokens": 48}}], [task])
    cli("run", manifest, "--out", tmp_path / "run")
    rows = cli("score", tmp_path / "run", "--json").json
    for arm in ("bare", "grounded"):
        level = row(rows, "normalized_mae", "real", arm)
        assert (level["items"], level["failed"], level["answered"] + level["fallbacks"]) == (3, 0, 3)
    assert "0 new calls" in cli("run", manifest, "--out", tmp_path / "run").err
