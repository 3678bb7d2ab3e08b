"""`report`: one HTML file for a run, and its figures. It reads the run and nothing else."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ai4fire.api.frames import frame
from ai4fire.api.scoring import scorecards
from ai4fire.errors import InputError
from ai4fire.reporting.report.page import write_report_page
from ai4fire.scoring.scorecard import Scorecard
from ai4fire.store.reader import Run

if TYPE_CHECKING:
    import pandas as pd


def report(run: Path | str, out: Path | str | None = None, **options: Any) -> "pd.DataFrame":
    """Write report.html, and figures/ as PNG, SVG and PDF, into `out` or the run's folder. Returns the files.

    Options are those of `score`, but for `pooled`. `attrs["complete"]` says whether the run is.
    """
    files, complete = report_files(run, out, **options)
    return frame(files, complete=complete)


def report_files(folder: Path | str, out: Path | str | None, **options: Any) -> tuple[list[dict[str, Any]], bool]:
    if out and Path(out).is_file():
        raise InputError(f"{out}: is a file. --out names the folder for report.html and figures/.")
    cards = scorecards(folder, pooled=False, **options)
    with Run(folder) as run:
        written = write_report_page(run, cards, Path(out or run.folder), figures=True)
    files = [{"path": str(path), "format": path.suffix[1:], "task": task} for task, path in written]
    return files, all(card.complete for card in cards)


def write_report(folder: Path, cards: Sequence[Scorecard], *, figures: bool) -> Path:
    """For a caller that holds the scorecards. `figures` also writes figures/ and embeds the frames that it may."""
    with Run(folder) as run:
        return write_report_page(run, cards, run.folder, figures=figures)[0][1]
