"""Every comparator's levels for the panel's rows. Each is fitted when first needed, and once."""

import logging
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib.util import find_spec
from math import isnan
from typing import Any

import numpy as np

from ai4fire.errors import install_line
from ai4fire.signals import baselines
from ai4fire.signals.effects import Floats
from ai4fire.task import Inputs, Skipped

from .aggregation import aggregate, best_weights
from .features import Features
from .learners import Classifier, Probabilities, fit_logistic, poisson_levels, tuned
from .options import RiskOptions
from .source import History

log = logging.getLogger("ai4fire")
ByOutcome = dict[str, Floats]
NOTICEABLE_ROWS = 10_000


class Systems:
    """The aggregation's weights are added to the panel's notes."""

    def __init__(self, history: History, options: RiskOptions) -> None:
        self.history, self.features, self._options, self._panel = history, Features(history), options, history.panel
        self.forecaster = "gru" if find_spec("jax") and find_spec("optax") else "logistic"

    @property
    def forecasts(self) -> dict[str, Classifier]:
        """The model of each outcome that the aggregation and the agents build on."""
        return self._gru if self.forecaster == "gru" else self._logistic

    def values(self, system: str, inputs: Sequence[Inputs]) -> list[Any]:
        """For each item a level, a level for each outcome, or None."""
        levels: Floats | ByOutcome = getattr(self, system)()
        rows = [self._row_of[each["zone"], each["date"]] for each in inputs]
        if not isinstance(levels, dict):
            return [None if isnan(level) else int(level) for level in levels[rows].tolist()]
        return [
            {name: int(level) for name, level in zip(levels, row, strict=True) if not isnan(level)} or None
            for row in np.column_stack(list(levels.values()))[rows].tolist()
        ]

    def expert(self) -> Floats:
        if self.history.expert is None:
            raise Skipped("the option `level` names no column")
        return self.history.expert

    def week_max(self) -> ByOutcome:
        where = self._panel.zone, self._panel.date, self.history.train
        return {name: baselines.week_max(truth, *where) for name, truth in self.history.classes.items()}

    def persistence(self) -> ByOutcome:
        where = self._panel.zone, self._panel.date
        return {name: baselines.persistence(truth, *where) for name, truth in self.history.classes.items()}

    def poisson(self) -> ByOutcome:
        self._announce("the Poisson regressions")
        return {name: poisson_levels(self.history, self.features, name) for name in self._panel.outcomes}

    def logistic(self) -> ByOutcome:
        return {name: model.levels for name, model in self._logistic.items()}

    def gru(self) -> ByOutcome:
        if self.forecaster != "gru":
            raise Skipped(f"it needs the gru extra, so logistic regression feeds the agents. {install_line('gru')}")
        return {name: model.levels for name, model in self._gru.items()}

    def aggregation(self) -> Floats:
        inputs = {f"{self.forecaster} of {name}": model.levels for name, model in self.forecasts.items()}
        inputs |= {} if self.history.expert is None else {"expert": self.history.expert}
        levels = np.array(list(inputs.values()))
        self._announce("the aggregation's weights")
        if not (weights := best_weights(levels, self.history, self._options.weight_steps)):
            raise Skipped("the validation years have no expert level to choose its weights on")
        mix = (f"{weight / sum(weights):.2f} {name}" for name, weight in zip(inputs, weights, strict=True) if weight)
        self._panel.notes.append(f"The aggregation is {' + '.join(mix)}.")
        return aggregate(levels, weights)

    @cached_property
    def _logistic(self) -> dict[str, Classifier]:
        return self._classifiers("logistic", lambda name: fit_logistic(self.history, self.features, name))

    @cached_property
    def _gru(self) -> dict[str, Classifier]:
        from .gru import fit_gru

        return self._classifiers("gru", lambda name: fit_gru(self.history, self.features, name, self._options))

    @cached_property
    def _row_of(self) -> dict[tuple[str, str], int]:
        rows = np.flatnonzero(self.history.test)
        zones, dates = (self._panel.zones[code] for code in self._panel.zone[rows]), self._panel.date[rows].astype(str)
        return dict(zip(zip(zones, dates.tolist(), strict=True), rows.tolist(), strict=True))

    def _classifiers(self, system: str, fit: Callable[[str], Probabilities]) -> dict[str, Classifier]:
        models = {}
        for name in self._panel.outcomes:
            self._announce(f"{system} on {name}")
            models[name] = tuned(fit(name), self.history, self.features, name)
        return models

    def _announce(self, work: str) -> None:
        if len(self._panel.date) > NOTICEABLE_ROWS:
            log.info(f"risk: fitting {work}")
