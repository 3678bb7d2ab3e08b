"""Scores as Markdown and LaTeX tables. Each carries its cautions, so that a pasted table cannot lose them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ai4fire.reporting.terminal import interval, number, plain
from ai4fire.reporting.words import NOT_A_QUALIFICATION, entry_name, metric_name, outcome, rank_range
from ai4fire.scoring.pairs import AGAINST_COMPARATORS
from ai4fire.scoring.rows import Row, chosen_metrics
from ai4fire.scoring.scorecard import Scorecard
from ai4fire.task import Metric

WORD_COLUMNS = ("system", "arm", "slice", "this", "minus that", "this is")


class Table(NamedTuple):
    caption: str
    rows: list[dict[str, str]]
    notes: list[str]


def tables(card: Scorecard) -> Iterator[Table]:
    sheet, best = card.sheet, card.best_comparator()
    about = f"{len(sheet.items):,} items, clustered by {sheet.cluster_unit}; {sheet.rules.protocol} protocol."
    notes = [*card.cautions, NOT_A_QUALIFICATION]
    notes += [sheet.task.source.terms] if sheet.task.source.terms and not sheet.record.generated else []
    name = sheet.record.name + " (generated sample data)" * sheet.record.generated
    order = {(row["system"], row["arm"]): place for place, row in enumerate(card.leaderboard())}
    for metric in chosen_metrics(sheet):
        wanted = {"metric": metric.name, **metric.fields}
        measured = [row for row in card.rows if all(row.get(key) == value for key, value in wanted.items())]
        meaning = f"{metric_name(metric)} ({metric.about}{f'; {metric.better} is better' if metric.better else ''})"
        for field in (None, *sheet.rules.by):
            rows = [row for row in measured if row.get("by") == field]
            caption = f"{meaning}{f', by {field}' if field else ''}. {about}"
            levels = [row for row in rows if not row["versus_system"]]
            if not field:
                levels.sort(key=lambda row: order.get((row["system"], row["arm"]), len(order)))
            if levels:
                yield Table(f"{name}: {caption}", _levels(levels, metric), notes)
            contrasts = [row for row in rows if row["versus_system"]]
            kept = [
                row
                for row in contrasts
                if row["family"] != AGAINST_COMPARATORS or not best or row["versus_system"] == best["system"]
            ]
            if kept:
                left_out = ["Of the comparators, only the leader is shown."] * (len(kept) < len(contrasts))
                yield Table(f"{name}: differences in {caption}", list(map(_contrast, kept)), left_out + notes)


def _slice(row: Row) -> dict[str, str]:
    return {"slice": str(row["slice"])} if "slice" in row else {}


def _levels(rows: Sequence[Row], metric: Metric) -> list[dict[str, str]]:
    ranked = any(row.get("rank") for row in rows)
    changed = any("published" in row and number(row["published"]) != number(row["value"]) for row in rows)
    return [
        _slice(row)
        | ({"rank": rank_range(row)} if ranked else {})
        | {"system": row["system"], "arm": row["arm"] or "(comparator)", metric.name: number(row["value"])}
        | {"95% interval": interval(row["low"], row["high"]), "answered": f"{row['answered']}/{row['items']}"}
        | ({"published": number(row.get("published"))} if changed else {})
        for row in rows
    ]


def _contrast(row: Row) -> dict[str, str]:
    return _slice(row) | {
        "this": entry_name(row["system"], row["arm"]),
        "minus that": entry_name(row["versus_system"], row["versus_arm"]),
        "difference": number(row["value"], signed=True),
        "95% interval": interval(row["low"], row["high"]),
        "p (Holm)": number(row["p_holm"]) if row["p_holm"] is None or row["p_holm"] >= 0.001 else "<0.001",
        "items": str(row["items"]),
        "this is": outcome(row),
    }


def _one_line(text: str) -> str:
    return " ".join(plain(text).split())


# An underscore inside a word and a bracket that opens no link are text as they stand.
_MARKUP = re.compile(r"[\\`*|<>&~$]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(\[:]|^#")


def _markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _one_line(text))


def markdown(table: Table) -> str:
    header = list(table.rows[0])
    rule = [":--" if name in WORD_COLUMNS else "--:" for name in header]
    cells = [map(_markdown, header), rule, *(map(_markdown, row.values()) for row in table.rows)]
    grid = "".join(f"| {' | '.join(row)} |\n" for row in cells)
    return f"**{_markdown(table.caption)}**\n\n{grid}\n" + "".join(f"- {_markdown(note)}\n" for note in table.notes)


_NAMED = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"\\text{name}{{}}" for sign, name in _NAMED.items()}
    | {"`": "\\textasciigrave{}", "\u2264": "$\\le$", "\u2265": "$\\ge$", "\u2212": "$-$"}
)


def _latex(text: str) -> str:
    return re.sub(r"(?<![^ \[])-(?=\d)", "$-$", _one_line(text).translate(_LATEX).replace("--", "-{}-"))


def latex(table: Table) -> str:
    """A `longtable`, since 35 models overflow a page. Columns of words wrap, so that it fits the text's width."""
    header = list(table.rows[0])
    width = 0.45 / sum(name in WORD_COLUMNS for name in header) if "this" in header else None
    wrapping = width and rf">{{\raggedright\arraybackslash}}p{{{width:.2f}\linewidth}}"
    columns = "".join(wrapping or "l" if name in WORD_COLUMNS else "r" for name in header)

    def line(cells: Sequence[str]) -> str:
        texts = (
            re.sub(r"(\\_|/|\.(?=[a-z]))", r"\1\\allowbreak{}", _latex(cell)) if width else _latex(cell)
            for cell in cells
        )
        return "{}" * cells[0].startswith(("[", "*")) + " & ".join(texts) + r" \\"

    head = [r"\toprule", line(header), r"\midrule"]
    lines = [
        r"% Needs \usepackage{array,booktabs,longtable}",
        r"{\scriptsize\setlength{\tabcolsep}{3pt}",
        rf"\begin{{longtable}}{{{columns}}}",
        rf"\caption{{{_latex(table.caption)}}} \\",
        *(*head, r"\endfirsthead", *head, r"\endhead"),
        *(line(list(row.values())) for row in table.rows),
        r"\bottomrule",
        *(rf"\multicolumn{{{len(header)}}}{{p{{0.95\linewidth}}}}{{{_latex(note)}}} \\" for note in table.notes),
        r"\end{longtable}}",
    ]
    return "\n".join(lines) + "\n"
