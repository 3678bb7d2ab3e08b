"""Generated tables: clean ones that look suspicious in honest ways, and a way to plant each kind of hazard."""

import numpy as np
import pandas as pd

ROLES = {"label": "label", "group": "site", "split": "split", "time": "day"}


def clean_table(seed, rows=None):
    """Strong predictors, real zeros, counts, rounding, gaps, site attributes and ids; labels by row or by site."""
    random = np.random.default_rng(seed)
    rows = rows or int(random.choice([24, 60, 150, 400, 1000]))
    site = np.arange(rows) // random.choice([1, 2, 5])
    by_site = random.random() < 0.5

    def draw():
        return random.normal(size=rows)[site] if by_site else random.normal(size=rows)

    signal = draw()
    risk = random.choice([0, 0.5, 1, 1.5]) * signal + draw()
    return pd.DataFrame(
        {
            "row_id": [f"r{number}" for number in random.permutation(rows)],
            "site": [f"s{number}" for number in site],
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(rows), "D"),
            "split": np.where(site < 0.7 * site.max(), "train", "test"),
            "heat": (25 + 6 * signal + random.normal(0, 0.5, rows)).round(random.choice([1, 3, 6])),
            "index": (signal + random.normal(0, 0.5, rows)).round(2),
            "wind": random.gamma(3, 4, rows).round(3),
            "damp": random.uniform(5, 95, rows).round(2),
            "rain": (random.exponential(4, rows) * (random.random(rows) < 0.3)).round(1),
            "crews": random.poisson(random.choice([0.3, 2, 12]), rows),
            "days_active": random.geometric(0.25, rows),
            "cost": random.lognormal(8, 2, rows).round(-1),
            "grade": random.integers(1, 6, rows),
            "height": random.normal(900, 300, rows).round(1)[site],
            "soil": np.where(random.random(rows) < 0.3, np.nan, random.beta(2, 5, rows).round(4)),
            "fuel": random.choice(["grass", "brush", "timber", "slash"], rows),
            "unit": [f"u{number}" for number in random.integers(0, rows // 3, rows)],
            "label": (risk > np.quantile(risk, random.choice([0.5, 0.7, 0.85]))).astype(int),
        }
    )


def _some(table, random, share):
    return random.random(len(table)) < share


def _copy_into_test(table, random):
    copies = table[table.split == "train"].sample(3, random_state=random)
    return pd.concat([table, copies.assign(split="test", site=["a", "b", "c"], row_id=["x", "y", "z"])])


def _jittered_ceiling(table, random):
    top = table.wind.quantile(0.9)
    return table.assign(wind=np.where(table.wind > top, top + random.uniform(-4e-4, 4e-4, len(table)), table.wind))


# kind -> (the check and column that must be reported, how to plant it)
PLANTS = {
    "value": ("leakage", "x", lambda t, r: t.assign(x=r.random(len(t)) + t.label * 1.01)),
    "reversed": ("leakage", "x", lambda t, r: t.assign(x=r.random(len(t)) - t.label * 3)),
    "near": ("leakage", "x", lambda t, r: t.assign(x=r.normal(size=len(t)) + t.label * 3.5)),
    "missing": ("leakage", "soil", lambda t, r: t.assign(soil=t.wind.where(t.label == 1))),
    "non-zero": ("leakage", "x", lambda t, r: t.assign(x=r.normal(size=len(t)) * t.label)),
    "category": ("leakage", "x", lambda t, r: t.assign(x=(t.label + 2 * r.integers(0, 3, len(t))).map("k{}".format))),
    "id": ("leakage", "row_id", lambda t, r: t.assign(row_id=t.label.map({0: "neg-", 1: "pos-"}) + t.row_id)),
    "ceiling": ("clipping", "wind", lambda t, r: t.assign(wind=t.wind.clip(upper=t.wind.quantile(0.95)))),
    "floor": ("clipping", "damp", lambda t, r: t.assign(damp=t.damp.clip(lower=12))),
    "hidden ceiling": ("clipping", "damp", lambda t, r: t.assign(damp=t.damp.clip(upper=50 + 50 * _some(t, r, 0.85)))),
    "jittered ceiling": ("clipping", "wind", _jittered_ceiling),
    "sentinel": ("clipping", "heat", lambda t, r: t.assign(heat=t.heat.mask(_some(t, r, 0.02), -9999))),
    "rule": ("threshold_rule", None, lambda t, r: t.assign(label=((t.wind > 9) & (t.damp < 60)).astype(int))),
    "ladder": ("threshold_rule", "damp", lambda t, r: t.assign(label=np.digitize(t.damp, [20, 45, 70]))),
    "copies": ("duplicates", None, _copy_into_test),
    "shared group": ("splits", "site", lambda t, r: t.assign(site=t.site.mask(t.index == len(t) - 1, "s0"))),
    "late training": ("splits", "day", lambda t, r: t.assign(day=t.day.mask(t.index < 3, pd.Timestamp("2030-01-01")))),
    "constant answer": ("constant_answer", "label", lambda t, r: t.assign(label=_some(t, r, 0.03).astype(int))),
    "empty": ("coverage", "wind", lambda t, r: t.assign(wind=np.nan)),
    "text dates": ("text_dates", "day", lambda t, r: t.assign(day=[f"{d.month}/{d.day}/{d.year}" for d in t.day])),
}  # fmt: skip


def planted_table(kind, seed):
    return PLANTS[kind][2](clean_table(seed, 300), np.random.default_rng([seed, 1]))
