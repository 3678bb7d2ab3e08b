"""Rescoring a generated sweep of the paper's size, and one AUPRC contrast."""

import statistics
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import peers
from rig import AI4FIRE, HERE, check, measure, middle, mock, run

from ai4fire.data.plugins import load_task
from ai4fire.scoring import metrics
from ai4fire.scoring.pairs import Pair
from ai4fire.scoring.rows import score_rows
from ai4fire.scoring.sheet import Entry, Mark, Rules, Sheet
from ai4fire.store.schema import System, TaskRecord
from ai4fire.task import Item

RESAMPLES = 20_000


def generated(folder, models):
    """In a process of its own: a child's peak memory starts from its parent's."""
    command = [sys.executable, HERE / "generated_sweep.py", folder / f"sweep-{models}", str(models)]
    return int(subprocess.check_output(command, text=True).split()[0].replace(",", ""))


def sweeps(folder):
    replies, more = generated(folder, 35), generated(folder, 350)
    usual = middle(lambda: measure(folder, AI4FIRE, "score", "sweep-35", "--json"))
    large = measure(folder, AI4FIRE, "score", "sweep-350", "--json")
    with mock() as server:
        theirs = (
            peers.inspect_score(folder, server, 3_000).cpu_s - peers.inspect_score(folder, server, 1).cpu_s
        ) / 2_999
    check(f"`score` of {replies:,} replies, every metric: s", "", usual.wall_s, at_most=10)
    check("The same: MB", "", usual.megabytes, at_most=1024)
    figures = f"{1000 * usual.cpu_s / replies:.3f} ms against {1000 * theirs:.1f} ms"
    check(
        "The same, CPU per reply: times less than `inspect score`", figures, theirs * replies / usual.cpu_s, at_least=50
    )
    figures = f"{large.wall_s:.0f} s, {large.megabytes:,.0f} MB"
    check(f"`score` of {more:,} replies: times as long", figures, large.wall_s / usual.wall_s, at_most=12)


def average_precision(label, score):
    order = np.argsort(-score, kind="stable")
    ends = np.append(np.flatnonzero(np.diff(score[order])), len(order) - 1)
    found = np.cumsum(label[order])[ends]
    return np.sum(np.diff(found, prepend=0) * found / (ends + 1)) / found[-1]


def looped(cluster, label, bare, grounded):
    """A draw, a gather and two sorts for each resample."""
    rng, members = np.random.default_rng(0), [np.flatnonzero(cluster == each) for each in np.unique(cluster)]
    table = np.array([np.pad(each, (0, max(map(len, members)) - len(each)), constant_values=-1) for each in members])
    gaps = []
    for _ in range(RESAMPLES):
        rows = table[rng.integers(0, len(table), len(table))].ravel()
        rows = rows[rows >= 0]
        gaps.append(average_precision(label[rows], grounded[rows]) - average_precision(label[rows], bare[rows]))
    return np.quantile(gaps, [0.025, 0.975])


def counted(cluster, label, bare, grounded, seed):
    """Each seed draws afresh, so the draws are timed too."""
    task, system = replace(load_task("custom"), metrics=[metrics.auprc]), System("generated", "m", "model")
    items = [
        Item(str(n), str(group), {}, int(answer)) for n, (group, answer) in enumerate(zip(cluster, label, strict=True))
    ]
    this, that = (Entry(system, "bare", [[Mark("answered", value, {})] for value in each]) for each in (grounded, bare))
    sheet = Sheet(task, TaskRecord("generated", "custom", 1), Rules("paper", seed), items, {"m": system}, [this, that])
    (row,) = score_rows(sheet, [Pair(this, that, "")])
    return row["low"], row["high"]


def contrast():
    rng = np.random.default_rng(386)
    cluster, label = np.append(np.arange(352), rng.integers(0, 352, 34)), rng.random(386) < 0.34
    bare, grounded = (np.clip(rng.normal(0.3 + 0.25 * label, 0.18), 0, 1).round(2) for _ in range(2))

    def timed(interval, *seed):
        started = time.process_time()
        ends = interval(cluster, label, bare, grounded, *seed)
        return time.process_time() - started, ends

    slow, expected = timed(looped)
    trials = [timed(counted, seed) for seed in range(5)]
    assert all(np.allclose(ends, expected, atol=0.005) for _, ends in trials)
    quick = statistics.median(seconds for seconds, _ in trials)
    work = "One AUPRC contrast, 386 items, 20,000 resamples: times faster than a NumPy loop"
    check(work, f"{quick:.3f} s against {slow:.2f} s", slow / quick, at_least=25)


def main(folder):
    contrast()
    sweeps(folder)


if __name__ == "__main__":
    run(main)
