"""Where each system succeeds and fails."""

from functools import partial

from ai4fire.reporting.accuracy_grid import draw_accuracy_grid
from ai4fire.task import Figure

from .families import FAMILIES
from .metrics import right

accuracy_by_family = Figure(
    "accuracy_by_family",
    "Accuracy in each question family. Grey cells were not asked.",
    partial(draw_accuracy_grid, field="family", right=right, order=list(FAMILIES)),
)
