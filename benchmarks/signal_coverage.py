"""How often the intervals of `signal` hold the truth, on generated panels. Prints the table in docs/signal.md."""

import numpy as np
from signal_speed import ORDERS, RISING, generated, resampled

from ai4fire.signals.intervals import interval
from ai4fire.signals.monotonic import score_terms

TRIALS = 400


def coverage(days, zones, means):
    """For each k, of our intervals and of plain percentiles."""
    sigma = generated(20_000, 50, means)[1].std()
    truths = [score_terms((means[k:] - means[:-k]) / sigma)["score"] for k in ORDERS]
    held = np.full((TRIALS, 2, len(ORDERS)), np.nan)
    for seed, trial in enumerate(held, 1):
        response, draws = resampled(generated(days, zones, means, seed), 1000)
        for k, truth, each in zip(ORDERS, truths, draws, strict=True):
            ours = interval(response.score(k)[0], each, response.blocks_behind(response.pairs(k)))
            if np.isfinite(ours[0]):
                trial[:, k - 1] = [low <= truth <= high for low, high in (ours, np.nanquantile(each, (0.025, 0.975)))]
    return np.nanmean(held, 0)


if __name__ == "__main__":
    print("| Panel | Signal | Coverage at k = 1, 2, 3, 4 | Plain percentiles |\n|---|---|---|---|")
    for days, zones in ((81, 8), (180, 40)):
        for name, means in (("useless", np.full(5, 0.4)), ("rising", RISING)):
            ours, plain = (", ".join(f"{share:.2f}" for share in row) for row in coverage(days, zones, means))
            print(f"| {zones} zones \N{MULTIPLICATION SIGN} {days} days | {name} | {ours} | {plain} |", flush=True)
