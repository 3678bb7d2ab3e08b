"""Simple rules and two trained models. They learn from the training years and are tuned on the validation year."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ai4fire.data.boosting import REPRODUCIBLE, load_lightgbm
from ai4fire.task import Array, Comparator, Inputs, Skipped

from .drivers import PRINTED_FIGURES, features, month, significant, summarize
from .source import Samples, months_of

FEWEST_OF_EACH_LABEL = {"training": 20, "validation": 5}
PENALTIES = (100.0, 10.0, 1.0)  # scikit-learn's alpha
LEAVES = (7, 31)
MOST_ROUNDS = 600
PATIENCE = 30
BOOSTING = {
    "objective": "binary",
    "learning_rate": 0.1,
    "max_bin": 63,
    "feature_fraction": 0.5,
    "seed": 20260915,
    **REPRODUCIBLE,
}


@dataclass(frozen=True)
class Training:
    rate: float
    rate_by_month: Mapping[int, float]
    splits: Mapping[str, tuple[Array, Array]]  # "training" and "validation" -> (features, labels)

    @classmethod
    def of(cls, training: Samples, validation: Samples, rate: float) -> Training:
        splits = {"training": _labelled(training), "validation": _labelled(validation)}
        months = splits["training"][0][:, -1]
        return cls(rate, {int(each): float(training.fire[months == each].mean()) for each in set(months)}, splits)


def _labelled(samples: Samples) -> tuple[Array, Array]:
    """The columns of `features`, without a detour through each sample's inputs."""
    months = months_of(samples.window_end)
    daily = summarize(samples.daily).swapaxes(0, 1)
    return np.column_stack([*daily, significant(samples.static, PRINTED_FIGURES), months]), samples.fire


def training_rate(inputs: Inputs) -> float:
    return float(inputs["training_rate"])


def _by_month(cells: Sequence[Inputs], training: Training | None) -> list[float]:
    if not training or not training.rate_by_month:
        raise Skipped("there are no training samples")
    return [training.rate_by_month.get(month(cell), training.rate) for cell in cells]


def _temperatures(cells: Sequence[Inputs], _: object) -> list[float]:
    """A gap takes the latest known day, then the window's mean; a cell with neither ranks last."""
    if any("daily" not in cell for cell in cells):
        raise Skipped("these items hold no drivers")
    series = ([0.0, cell["daily"]["t2m"]["mean"], *cell["daily"]["t2m"]["last"]] for cell in cells)
    return [next(value for value in reversed(values) if value is not None) for values in series]


def _splits(training: Training | None) -> list[tuple[Array, Array]]:
    if not training or not training.splits:
        raise Skipped("there are no training samples")
    for name, fewest in FEWEST_OF_EACH_LABEL.items():
        labels = training.splits[name][1]
        if min(labels.sum(), (~labels).sum()) < fewest:
            raise Skipped(
                f"it needs {fewest} fires and {fewest} negatives for {name}, "
                f"and there are {labels.sum():,} and {(~labels).sum():,}"
            )
    return [training.splits[name] for name in FEWEST_OF_EACH_LABEL]


def _logistic(cells: Sequence[Inputs], training: Training | None) -> list[float]:
    (known, labels), (held, held_labels) = _splits(training)
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import log_loss
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    prepare = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())
    known, held = prepare.fit_transform(known), prepare.transform(held)
    models = [LogisticRegression(alpha=penalty, solver="newton-cholesky").fit(known, labels) for penalty in PENALTIES]
    best = min(models, key=lambda model: log_loss(held_labels, model.predict_proba(held)))
    return [float(value) for value in best.predict_proba(prepare.transform(features(cells)))[:, 1]]


def _boosted(cells: Sequence[Inputs], training: Training | None) -> list[float]:
    splits = _splits(training)
    lightgbm = load_lightgbm()

    known = lightgbm.Dataset(*splits[0], params=BOOSTING)
    held = known.create_valid(*splits[1])
    tuning = {**BOOSTING, "early_stopping_round": PATIENCE}
    models = [lightgbm.train({**tuning, "num_leaves": leaves}, known, MOST_ROUNDS, [held]) for leaves in LEAVES]
    best = min(models, key=lambda model: model.best_score["valid_0"]["binary_logloss"])
    return [float(value) for value in best.predict(features(cells))]


def _constant(cells: Sequence[Inputs], training: Training | None) -> list[float]:
    if not training:
        raise Skipped("there are no training samples")
    return [training.rate] * len(cells)


constant = Comparator("constant", _constant, "the training years' share of fires")
month_prior = Comparator("month_prior", _by_month, "the training years' share of fires in that month")
last_day_temperature = Comparator(
    "last_day_temperature", _temperatures, "ranks cells by the last day's air temperature", metrics=["auprc"]
)
logistic = Comparator("logistic", _logistic, "logistic regression on the printed numbers")
boosted_trees = Comparator("lightgbm", _boosted, "boosted trees on the printed numbers")
