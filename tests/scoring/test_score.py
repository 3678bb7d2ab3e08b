"""`score` and `compare` on generated runs."""

import json
import os
import random
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, brier_score_loss, mean_absolute_error
from statsmodels.stats.multitest import multipletests

import ai4fire
from ai4fire.scoring.metrics import accuracy
from ai4fire.task import Answers, Item
from support.runs import row, stored_run, write_csv

TEXT = {"answer_type": "text", "grounded": True, "free_text": False, "declining_answers": []}
NUMBER = {"answer_type": "number", "grounded": True, "constant": 10.0}
CHANCE = {"answer_type": "probability", "grounded": True, "constant": 0.3}
FAILED = {"error": "the server failed"}


def items_for(answers, size=3):
    return [
        Item(f"i{n:03}", f"c{n // size}", {"options": []}, answer, {"half": n % 2, "block": n // 10})
        for n, answer in enumerate(answers)
    ]


def said(values):
    return [f"ANSWER: {value}" for value in values]


def right(chosen):
    return said("yes" if each else "no" for each in chosen)


@pytest.fixture
def quiz(tmp_path):
    """Sixty questions whose answer is yes, in twenty clusters."""
    return lambda replies, size=3: stored_run(tmp_path / "run", "custom", items_for(["yes"] * 60, size), replies, TEXT)


@pytest.fixture(scope="module")
def forecasts():
    rng = np.random.default_rng(5)
    truth = rng.normal(10, 3, 120).round(1)
    shift = np.repeat(rng.normal(0, 1, 40), 3)
    return truth, *((truth + shift + rng.normal(0, spread, 120)).round(2) for spread in (2, 1, 3))


def forecast_run(folder, forecasts, order=range(120), **others):
    truth, bare, grounded, rule = forecasts
    replies = {("m", "bare"): said(bare), ("m", "grounded"): said(grounded), ("rule", None): rule.tolist()}
    replies |= {(name, "bare"): texts for name, texts in others.items()}
    items = items_for(truth.tolist())
    shuffled = {key: [each[n] for n in order] for key, each in replies.items()}
    return stored_run(folder, "custom", [items[n] for n in order], shuffled, NUMBER)


def test_the_percentile_interval_is_scipys_cluster_bootstrap(cli, tmp_path, forecasts):
    truth, bare, grounded, _ = forecasts
    rows = cli("score", forecast_run(tmp_path, forecasts), "--protocol", "paper", "--json").json
    assert row(rows, "mae", "m", "bare")["value"] == pytest.approx(mean_absolute_error(truth, bare), abs=1e-12)
    by_cluster = (abs(grounded - truth) - abs(bare - truth)).reshape(40, 3).mean(axis=1)
    oracle = stats.bootstrap([by_cluster], np.mean, n_resamples=20_000, method="percentile", rng=1).confidence_interval
    found = row(rows, "mae", "m", "grounded", ("m", "bare"))
    assert (found["low"], found["high"]) == pytest.approx(oracle, abs=0.01)
    assert (found["items"], found["clusters"], found["answered"]) == (120, 40, 120)


def test_the_default_interval_is_close_to_a_paired_t_test_on_clusters(cli, tmp_path, forecasts):
    truth, bare, _, rule = forecasts
    oracle = stats.ttest_rel(*(abs(each - truth).reshape(40, 3).mean(axis=1) for each in (bare, rule)))
    found = row(cli("score", forecast_run(tmp_path, forecasts), "--json").json, "mae", "m", "bare", ("rule", None))
    assert (found["low"], found["high"]) == pytest.approx(oracle.confidence_interval(), abs=0.02)
    assert np.log(found["p_value"]) == pytest.approx(np.log(oracle.pvalue), abs=0.4)


def test_probabilities_match_scikit_learn(tmp_path):
    rng = np.random.default_rng(2)
    label = (rng.random(90) < 0.3).astype(int)
    chance = np.clip(0.3 * label + rng.random(90) * 0.7, 0, 1).round(1)
    scores = ai4fire.score(
        stored_run(tmp_path, "custom", items_for(label.tolist()), {("m", "bare"): said(chance)}, CHANCE)
    )
    found = scores.set_index("metric")
    assert found.value["auprc"] == pytest.approx(average_precision_score(label, chance), abs=1e-12)
    assert found.value["brier"] == pytest.approx(brier_score_loss(label, chance), abs=1e-12)
    assert ((found.low >= 0) & (found.low <= found.value) & (found.value <= found.high) & (found.high <= 1)).all()


def test_a_perfect_ranking_gets_an_interval_with_width(cli, tmp_path):
    label = [1, 0, 0] * 12
    run = stored_run(tmp_path, "custom", items_for(label), {("m", "bare"): said(label)}, CHANCE)
    for metric in ("auprc", "f1", "accuracy", "recall"):
        found = row(cli("score", run, "--json").json, metric, "m", "bare")
        assert found["value"] == found["high"] == 1 and 0.6 < found["low"] < 0.95


@pytest.mark.parametrize("metric", ["auprc", "f1"])
@pytest.mark.parametrize("fires", [3, 8])
def test_a_perfect_score_is_as_uncertain_as_its_few_fires(cli, tmp_path, metric, fires):
    truth = [1] * fires + [0] * 97
    replies = {("m", "bare"): said(truth), ("m", "grounded"): said(truth), ("never", None): [0.1] * len(truth)}
    run = stored_run(tmp_path / "run", "custom", items_for(truth, 1), replies, CHANCE)
    rows = cli("score", run, "--metric", metric, "--json").json
    level, lead = row(rows, metric, "m", "bare"), row(rows, metric, "m", "bare", ("never", None))
    if fires == 3:
        assert (level["low"], level["rank_low"], lead["verdict"]) == (None, None, "cannot tell")
        assert "too few clusters with a positive" in level["note"]
        return
    exact, tie = stats.binomtest(fires, fires), row(rows, metric, "m", "grounded", ("m", "bare"))
    assert level["low"] == pytest.approx(exact.proportion_ci().low)
    assert (tie["high"], tie["p_value"]) == (pytest.approx(1 - level["low"]), 1)
    assert metric == "auprc" or lead["p_value"] == pytest.approx(exact.pvalue)


def test_accuracy_refuses_to_compare_text_with_another_type():
    answers = Answers(items_for(["yes"]), [True], ["answered"], [{}], np.zeros(1, int), {}, "bare", "default")
    with pytest.raises(ai4fire.InputError, match="read as True but the reference is 'yes'"):
        accuracy.measure(answers)


@pytest.mark.parametrize("error", [5001, 10**20])
def test_large_whole_errors_keep_their_precision(cli, tmp_path, error):
    run = stored_run(tmp_path / "run", "custom", items_for([0] * 4), {("m", "bare"): said([error, 0, 0, 0])}, NUMBER)
    assert row(cli("score", run, "--json").json, "rmse", "m", "bare")["value"] == pytest.approx(error / 2, rel=1e-14)
    assert ("2.5e+19" in cli("score", run).out) == (error > 10**12)


def test_pooling_keeps_models_apart_when_a_repeat_or_a_whole_model_fails(cli, tmp_path):
    rng = np.random.default_rng(2)
    truth, one, other = np.arange(30) % 2, rng.random(30).round(3), (rng.random(30) / 9).round(3)
    replies = {
        ("one", "bare"): [[each, FAILED if n % 3 else each] for n, each in enumerate(said(one))],
        ("other", "bare"): [[each, each] for each in said(other)],
        ("down", "bare"): [FAILED] * 30,
        ("rule", None): [0.5] * 30,
    }
    run = stored_run(tmp_path / "run", "custom", items_for(truth.tolist()), replies, CHANCE)
    pooled = row(cli("score", run, "--pooled", "--json", code=1).json, "auprc", "(all models)", "bare", ("rule", None))
    mean = np.mean([average_precision_score(truth, each) for each in (one, other)])
    assert (pooled["value"], pooled["models"]) == (pytest.approx(mean - 0.5), 2)


def test_items_without_the_cluster_field_keep_their_own_cluster(tmp_path):
    items = items_for(["yes"] * 30)
    for item in items[:12]:
        item.meta["storm"] = "one"
    scores = ai4fire.score(
        stored_run(tmp_path / "r", "custom", items, {("m", "bare"): right([1] * 30)}, TEXT), cluster="storm"
    )
    assert scores.clusters[0] == 1 + 6
    assert "Items without 'storm' keep their usual cluster: 18." in scores.attrs["cautions"]["custom"]


def test_another_spelling_is_no_flip(cli, quiz):
    run = quiz({("m", "bare"): [said(["Yes", "yes."])] * 58 + [said(["yes", "no"])] * 2})
    assert row(cli("score", run, "--json").json, "accuracy", "m", "bare")["flipped"] == 2


def test_the_gate_fails_on_a_withheld_verdict(cli, tmp_path):
    replies = {("new", "bare"): said(range(50, 80)), ("old", "bare"): said([10] * 25) + ["Hmm"] * 5}
    run = stored_run(tmp_path / "run", "custom", items_for([10] * 30), replies, NUMBER)
    assert "cannot be judged for new" in cli("compare", run, "new", "old", "--fail-if-worse", code=1).err
    assert "has no contrast" in cli("compare", run, "new", "old", "--metric", "bias", code=2).err
    assert "No rank (over 5% of its answers are fallbacks): old (bare)." in cli("score", run).out


def test_an_undefined_metric_and_a_list_of_unknown_ids_are_named(cli, tmp_path):
    run = stored_run(tmp_path / "run", "custom", items_for([0] * 6), {("m", "bare"): said([0.2] * 6)}, CHANCE)
    assert "auprc is undefined" in cli("score", run, "--metric", "auprc").out
    (listed := tmp_path / "ids.txt").write_text("i900\ni901\n")
    assert "line 1: 'i900' is no item" in cli("score", run, "--exclude", listed, code=2).err


def test_results_depend_on_the_seed_and_not_on_order_company_or_threads(cli, tmp_path, forecasts):
    def ends(rows):
        ours = (each for each in rows if each["system"] in ("m", "rule"))
        return sorted(
            json.dumps([each[key] for key in ("system", "arm", "metric", "versus_system", "value", "low", "high")])
            for each in ours
        )

    alone = forecast_run(tmp_path / "alone", forecasts)
    others = {f"other{n}": said(forecasts[1] + n) for n in range(9)}
    crowd = forecast_run(tmp_path / "crowd", forecasts, random.Random(1).sample(range(120), 120), **others)
    command = [sys.executable, "-m", "ai4fire", "score", crowd, "--json"]
    threaded = subprocess.run(command, capture_output=True, check=True, env=os.environ | {"OMP_NUM_THREADS": "2"})
    assert ends(cli("score", alone, "--json").json) == ends(json.loads(threaded.stdout))
    assert ends(cli("score", alone, "--json").json) != ends(cli("score", alone, "--json", "--seed", 1).json)


def test_resolved_rests_on_holms_correction(cli, quiz):
    replies = {}
    for model, gains in enumerate([6, 0, 1, 2, 1, 0, 3, 20]):
        replies[f"m{model}", "bare"] = right([False] * 60)
        replies[f"m{model}", "grounded"] = right(n % 3 == 0 and n < 3 * gains for n in range(60))
    rows = [each for each in cli("score", quiz(replies), "--json").json if each["versus_arm"]]
    assert [each["p_holm"] for each in rows] == pytest.approx(
        multipletests([each["p_value"] for each in rows], method="holm")[1]
    )
    assert rows[0]["low"] > 0 and not rows[0]["resolved"] and rows[0]["detectable"] > rows[0]["value"]
    assert [each["system"] for each in rows if each["verdict"] == "better"] == ["m7"]
    assert {(each["family"], each["family_size"]) for each in rows} == {("grounded minus bare", 8)}


def test_the_terminal_says_what_is_resolved(cli, quiz):
    replies = {("m", "bare"): right(n % 3 == 0 for n in range(60)), ("m", "grounded"): right([True] * 60)}
    out = cli("score", quiz(replies | {("rule", None): ["yes", "no", "no"] * 20})).out.splitlines()
    assert any(line.startswith("m (grounded)  m (bare)") and line.endswith("better (resolved)") for line in out)
    assert any(line.startswith("m (bare)      rule") and "not resolved; a gap under" in line for line in out)


def test_too_few_clusters_give_a_statement(cli, quiz):
    run = quiz({("m", "bare"): right([False] * 60), ("m", "grounded"): right([True] * 60)}, size=12)
    found = row(cli("score", run, "--json").json, "accuracy", "m", "grounded", ("m", "bare"))
    assert (found["value"], found["low"], found["resolved"]) == (1, None, False) and "too few clusters" in found["note"]
    assert "cannot be judged" in cli("compare", run, "grounded", "bare", "--fail-if-worse", code=1).err


def test_no_answer_stays_in_the_denominator(cli, quiz):
    texts = (
        right([True] * 45) + ["I don't know."] * 5 + ["Well.\nHmm."] * 6 + [{"text": "ANSWER: ye", "cut_off": True}] * 4
    )
    found = row(cli("score", quiz({("m", "bare"): texts}), "--json").json, "accuracy", "m", "bare")
    assert [found[key] for key in ("value", "answered_only", "items", "answered")] == [0.75, 1, 60, 45]
    assert [found[key] for key in ("abstained", "unparsed", "truncated")] == [5, 6, 4]


def test_a_system_that_leans_on_fallbacks_is_unranked_and_wins_nothing(cli, tmp_path, forecasts):
    truth = forecasts[0]
    run = forecast_run(
        tmp_path, forecasts, shy=["No idea."] * 7 + said(truth[7:]), bold=["No idea."] * 6 + said(truth[6:])
    )
    rows = cli("score", run, "--json").json
    shy = row(rows, "mae", "shy", "bare")
    assert shy["value"] == pytest.approx(abs(truth[:7] - 10).sum() / 120) and shy["answered_only"] == 0
    assert "rank" not in shy and row(rows, "mae", "bold", "bare")["rank"] == 1
    assert row(rows, "mae", "shy", "bare", ("rule", None))["verdict"] == "withheld"
    assert row(rows, "mae", "bold", "bare", ("rule", None))["verdict"] == "better"
    assert "fallbacks" in cli("compare", run, "shy", "rule", "--fail-if-worse", code=1).err


def test_failed_calls_are_no_answers_and_contrasts_use_shared_items(cli, quiz):
    run = quiz(
        {("m", "bare"): right([False] * 30 + [True] * 30), ("m", "grounded"): [FAILED] * 30 + right([True] * 30)}
    )
    result = cli("score", run, "--json", code=1)
    level, contrast = (row(result.json, "accuracy", "m", "grounded", versus) for versus in (None, ("m", "bare")))
    assert (level["value"], level["items"], level["failed"], level["incomplete"]) == (1, 30, 30, True)
    assert (contrast["value"], contrast["items"], contrast["incomplete"]) == (0, 30, True)
    assert "unranked" in level and "Incomplete" in result.err


def test_repeats_never_count_as_more_items(cli, quiz):
    once = right(n % 4 > 0 for n in range(60))
    unsteady = [[text, "ANSWER: yes", text] for text in once]
    run = quiz(
        {("once", "bare"): once, ("same", "bare"): [[text] * 5 for text in once], ("unsteady", "bare"): unsteady}
    )
    single, same, varied = (
        row(cli("score", run, "--json").json, "accuracy", name, "bare") for name in ("once", "same", "unsteady")
    )
    assert (same["low"], same["high"], same["items"]) == (single["low"], single["high"], 60)
    assert (same["repeats"], same["repeat_sd"], same["flipped"]) == (5, 0, 0)
    assert varied["value"] == pytest.approx(5 / 6) and varied["flipped"] == 15
    assert varied["repeat_sd"] == pytest.approx(np.std([0.75, 1, 0.75], ddof=1))


def test_rank_intervals_separate_only_what_the_data_separate(cli, quiz):
    good = [n % 10 > 0 for n in range(60)]
    replies = {"top": good, "twin": [*good[1:], False], "poor": [n % 7 == 0 for n in range(60)]}
    rows = cli("score", quiz({(name, "bare"): right(each) for name, each in replies.items()}), "--json").json
    ranks = [
        [row(rows, "accuracy", name, "bare")[key] for key in ("rank", "rank_low", "rank_high")] for name in replies
    ]
    assert ranks == [[1, 1, 2], [1, 1, 2], [3, 3, 3]]


def test_slices_other_clusters_and_pooling(cli, quiz):
    replies = {(name, "bare"): right([False] * 60) for name in "ab"}
    run = quiz(replies | {("a", "grounded"): right([True] * 60), ("b", "grounded"): right(n % 2 for n in range(60))})
    rows = cli("score", run, "--by", "Half", "--cluster", "BLOCK", "--pooled", "--json").json
    assert [row(rows, "accuracy", "b", "grounded", by="half", slice=half)["value"] for half in (0, 1)] == [0, 1]
    pooled = row(rows, "accuracy", "(all models)", "grounded", ("(all models)", "bare"))
    assert (pooled["value"], pooled["items"], pooled["clusters"], pooled["models"]) == (0.75, 60, 6, 2)
    assert row(cli("score", run, "--cluster", "item", "--json").json, "accuracy", "a", "bare")["clusters"] == 60
    assert "Did you mean 'half'?" in cli("score", run, "--by", "halff", code=2).err
    assert "half" in cli("score", run, "--by", "half").out


def test_a_model_that_stopped_early_does_not_decide_the_pooled_contrast(cli, quiz):
    replies = {(name, "bare"): right(n < 30 for n in range(60)) for name in ("a", "b", "stopped")}
    replies |= {
        ("a", "grounded"): right(n >= 6 for n in range(60)),
        ("stopped", "grounded"): ["no"] * 6 + [FAILED] * 54,
    }
    replies["b", "grounded"] = [*replies["a", "grounded"][:59], FAILED]
    outcome = cli("score", quiz(replies), "--pooled", "--json", code=1)
    pooled = row(outcome.json, "accuracy", "(all models)", "grounded", ("(all models)", "bare"))
    assert (pooled["value"], pooled["items"], pooled["models"]) == (pytest.approx((53 - 30) / 59), 59, 2)
    assert pooled["incomplete"] and "for too few answers: stopped (grounded)" in outcome.err
    assert max(each.get("detectable") or 0 for each in outcome.json) <= 1


def test_compare_gates_on_a_resolved_loss(cli, quiz):
    run = quiz({("org/old:1", "bare"): right([True] * 60), ("new", "bare"): right(n % 3 == 0 for n in range(60))})
    (found,) = cli("compare", run, "new", "org/old:1:bare", "--json").json
    assert found["value"] == pytest.approx(-2 / 3) and found["verdict"] == "worse"
    assert "accuracy is worse" in cli("compare", run, "new", "org/old:1", "--fail-if-worse", code=1).err
    assert "better (resolved)" in cli("compare", run, "org/old:1", "new", "--fail-if-worse").out
    assert ai4fire.compare(run, "new", "org/old:1").attrs["gate"] == ["custom: accuracy is worse for new (bare)"]
    assert "Did you mean 'new'?" in cli("compare", run, "nev", "org/old:1", code=2).err


@pytest.mark.parametrize(
    "text", ["i000\n\ni001\r\n", "Item ID;why\ni000;blurred\ni001;twice\n", "item_id\ni000\ni001\n"]
)
def test_exclusions(cli, quiz, tmp_path, text):
    run, listed = quiz({("m", "bare"): right(n > 1 for n in range(60))}), tmp_path / "exclude.csv"
    listed.write_text(text)
    found = row(cli("score", run, "--exclude", listed, "--json").json, "accuracy", "m", "bare")
    assert (found["value"], found["items"]) == (1, 58)
    listed.write_text(text.replace("i001", "i999"))
    assert "'i999' is no item" in cli("score", run, "--exclude", listed, code=2).err


def test_corrected_labels_change_the_score_and_not_the_run(cli, quiz, tmp_path):
    run = quiz({("m", "bare"): right(n > 2 for n in range(60))})
    labels = write_csv(tmp_path / "labels.csv", [{"item_id": f"i00{n}", "answer": "no"} for n in range(3)])
    assert row(cli("score", run, "--answers", labels, "--json").json, "accuracy", "m", "bare")["value"] == 1
    assert row(cli("score", run, "--json").json, "accuracy", "m", "bare")["value"] == 0.95


def test_a_corrected_outcome_must_be_an_outcome(cli, tmp_path):
    run = stored_run(tmp_path / "run", "custom", items_for([1, 0, 0] * 8), {("m", "bare"): said([0.5] * 24)}, CHANCE)
    labels = write_csv(tmp_path / "labels.csv", [{"item_id": "i000", "answer": "0.7"}])
    assert "line 2, column 'answer': '0.7' is not 0 or 1" in cli("score", run, "--answers", labels, code=2).err


def test_wording_spread_spans_the_paraphrases(tmp_path):
    arms = ["bare", "bare-p1", "bare-p2"]
    scores = ai4fire.run(task="danger", source="sample", model="simulated", arms=arms, limit=40, out=tmp_path)
    levels = scores[(scores.metric == "auprc") & scores.versus_system.isna()].set_index("arm")
    assert levels.wording_spread["bare"] == pytest.approx(levels.value[arms].max() - levels.value[arms].min())


def test_help_and_rescoring_import_nothing_heavy(quiz):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "ai4fire", *arguments]
        lines = subprocess.run(command, capture_output=True, check=True, text=True).stderr.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    assert not imported("--help") & {"litellm", "numpy", "pydantic", "pandas"}
    scoring = imported("score", quiz({("m", "bare"): right([True] * 60)}))
    assert "numpy" in scoring and not scoring & {"litellm", "aiohttp", "pandas", "matplotlib"}


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "is not a run folder"), (b"not a database" * 99, "cannot be opened")]
)
def test_what_is_no_run_is_named(cli, tmp_path, content, cause):
    if content:
        (tmp_path / "run.sqlite").write_bytes(content)
    assert cause in cli("score", tmp_path, code=2).err


def test_few_positives_leave_the_lead_over_a_constant_as_uncertain_as_the_level(cli, tmp_path):
    label, chance = [1] * 8 + [0] * 52, [0.9] * 7 + [0.5] + [0.6] + [0.1] * 51
    replies = {("m", "bare"): said(chance), ("rule", None): [0.1] * 60}
    rows = cli("score", stored_run(tmp_path, "custom", items_for(label, 1), replies, CHANCE), "--json").json
    level, lead = row(rows, "auprc", "m", "bare"), row(rows, "auprc", "m", "bare", ("rule", None))
    assert lead["value"] - lead["low"] > 0.8 * (level["value"] - level["low"]) > 0.12
