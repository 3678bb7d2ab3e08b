"""The paper's candidate systems. `systems.py` fits them; those trained on an outcome are scored on that outcome."""

from ai4fire.task import Comparator


def _comparator(system: str, about: str, name: str | None = None) -> Comparator:
    return Comparator(name or system, lambda inputs, systems: systems.values(system, inputs), about)


def comparators(forecaster: str) -> list[Comparator]:
    """Without the GRU the aggregation is another system, so it has another name."""
    return [
        _comparator("expert", "the panel's own danger index"),
        _comparator("week_max", "the zone's highest class in that week of the training years"),
        _comparator("persistence", "the zone's class the day before"),
        _comparator("poisson", "a Poisson regression for each zone"),
        _comparator("logistic", "multiclass logistic regression"),
        _comparator("gru", "a stacked GRU over 11 days"),
        _comparator(
            "aggregation",
            f"a weighted mean of the expert index and the {forecaster} levels, tuned on the validation years",
            "aggregation" if forecaster == "gru" else f"aggregation_{forecaster}",
        ),
    ]
