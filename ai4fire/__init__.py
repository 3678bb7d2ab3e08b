"""Evaluate wildfire AI. Each command has a twin here that returns a DataFrame."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ai4fire.errors import InputError

if TYPE_CHECKING:
    from ai4fire.api.audit import audit, audit_run, audit_task
    from ai4fire.api.demo import demo, init
    from ai4fire.api.exchange import export, import_predictions, import_release, merge
    from ai4fire.api.maps import maps
    from ai4fire.api.report import report
    from ai4fire.api.running import plan, run
    from ai4fire.api.scoring import compare, score, show
    from ai4fire.api.signal import signal
    from ai4fire.api.tasks import build, fetch, list_tasks

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "audit",
    "audit_run",
    "audit_task",
    "build",
    "compare",
    "demo",
    "export",
    "fetch",
    "import_predictions",
    "import_release",
    "init",
    "list_tasks",
    "maps",
    "merge",
    "plan",
    "report",
    "run",
    "score",
    "show",
    "signal",
]

_TWINS = {
    "audit": ("audit", "audit_run", "audit_task"),
    "demo": ("demo", "init"),
    "exchange": ("export", "import_predictions", "import_release", "merge"),
    "maps": ("maps",),
    "report": ("report",),
    "running": ("plan", "run"),
    "scoring": ("compare", "score", "show"),
    "signal": ("signal",),
    "tasks": ("build", "fetch", "list_tasks"),
}


def __getattr__(name: str) -> Any:
    """Load a twin on first use, so that importing the package costs nothing."""
    for module, names in _TWINS.items():
        if name in names:
            return getattr(import_module(f"ai4fire.api.{module}"), name)
    raise AttributeError(f"module 'ai4fire' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
