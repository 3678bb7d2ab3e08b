"""Two stacked GRU layers over the window, then a ReLU layer and a softmax over the day's classes. Needs JAX."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from ai4fire.signals.baselines import LEVELS
from ai4fire.signals.effects import Floats

from .features import Features, Windows
from .learners import Probabilities, known_rows
from .options import RiskOptions
from .source import History

BATCH = 256
CHECKS = 8
CHECKED_ROWS = 8_192

Layer = tuple[Any, Any]  # weights, bias
Network = dict[str, Layer]
_adam = optax.adamw(3e-3, weight_decay=1e-2)


def fit_gru(history: History, features: Features, outcome: str, options: RiskOptions) -> Probabilities:
    """Keeps the weights of the check with the lowest validation loss."""
    random, truth = np.random.default_rng(options.seed), history.classes[outcome]
    train = known_rows(history, outcome, history.train)
    checked = random.permutation(known_rows(history, outcome, history.validation))[:CHECKED_ROWS]
    windows, answers = features.windows(checked), truth[checked].astype(int)
    network = _start(
        random, windows.shape[2], options.gru_units, np.bincount(truth[train].astype(int), minlength=LEVELS)
    )
    state, checks = _adam_start(network), []
    for stage in np.array_split(np.arange(options.gru_updates), min(CHECKS, options.gru_updates)):
        for rows in random.choice(train, (len(stage), BATCH)):
            network, state = _update(network, state, features.windows(rows), truth[rows].astype(np.int32))
        chances = _probabilities(network, windows)[np.arange(len(answers)), answers]
        checks.append((-np.log(chances + 1e-12).mean(), network))
    best = min(checks, key=lambda check: check[0])[1]
    return lambda windows: _probabilities(best, windows)


def _start(random: np.random.Generator, channels: int, units: int, class_rows: Any) -> Network:
    def layer(inputs: int, outputs: int) -> Layer:
        weights = random.uniform(-1, 1, (inputs, outputs)) / np.sqrt(inputs)
        return weights.astype(np.float32), np.zeros(outputs, np.float32)

    gates = {"input_1": channels, "state_1": units, "input_2": units, "state_2": units}
    prior = np.log((class_rows + 0.5) / class_rows.sum()).astype(np.float32)
    head = {"hidden": layer(units, units), "classes": (layer(units, LEVELS)[0], prior)}
    return {name: layer(inputs, 3 * units) for name, inputs in gates.items()} | head


def _dense(layer: Layer, values: Any) -> Any:
    return values @ layer[0] + layer[1]


def _cell(from_input: Layer, from_state: Layer, values: Any, state: Any) -> Any:
    given, kept = jnp.split(_dense(from_input, values), 3, 1), jnp.split(_dense(from_state, state), 3, 1)
    reset, update = jax.nn.sigmoid(given[0] + kept[0]), jax.nn.sigmoid(given[1] + kept[1])
    return update * state + (1 - update) * jnp.tanh(given[2] + reset * kept[2])


def _log_chances(network: Network, windows: Any) -> Any:
    def day(states: tuple[Any, Any], values: Any) -> tuple[tuple[Any, Any], None]:
        lower = _cell(network["input_1"], network["state_1"], values, states[0])
        return (lower, _cell(network["input_2"], network["state_2"], lower, states[1])), None

    empty = jnp.zeros((len(windows), len(network["hidden"][0])))
    (_, last), _ = jax.lax.scan(day, (empty, empty), windows.swapaxes(0, 1))
    return jax.nn.log_softmax(_dense(network["classes"], jax.nn.relu(_dense(network["hidden"], last))))


_predict, _adam_start = jax.jit(_log_chances), jax.jit(_adam.init)


@jax.jit
def _update(network: Network, state: Any, windows: Any, answers: Any) -> tuple[Network, Any]:
    def loss(network: Network) -> Any:
        return -(_log_chances(network, windows) * jax.nn.one_hot(answers, LEVELS)).sum(1).mean()

    steps, state = _adam.update(jax.grad(loss)(network), state, network)
    return optax.apply_updates(network, steps), state


def _probabilities(network: Network, windows: Windows) -> Floats:
    """In batches of one size, since JAX compiles again for each new shape."""
    padded = np.pad(windows, ((0, -len(windows) % BATCH), (0, 0), (0, 0)))
    logs = [_predict(network, batch) for batch in padded.reshape(-1, BATCH, *windows.shape[1:])]
    chances: Floats = np.exp(np.concatenate(logs)[: len(windows)].astype(float))
    return chances
