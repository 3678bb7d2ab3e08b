"""The command line. Each command imports what it needs when it runs, so `--help` stays quick."""

import io
import logging
import sys
from typing import Annotated

import typer

from ai4fire import __version__
from ai4fire.cli import audit, exchange, maps, report, running, scoring, signal, tasks
from ai4fire.cli.output import BAD_INPUT
from ai4fire.errors import InputError
from ai4fire.reporting.terminal import note, say

app = typer.Typer(
    help="Is this wildfire model better than a simple rule, and did the extra information help? Start with `demo`.",
    epilog="Exit codes: 0 done; 1 incomplete, a hazard found or a gate failed; 2 bad input.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # its tracebacks can print local variables, keys among them
)
for group in (running, tasks, scoring, report, exchange, audit, signal, maps):
    app.add_typer(group.commands)


def _print_version(asked: bool) -> None:
    if asked:
        say(f"ai4fire {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("ai4fire")
    log.setLevel(logging.INFO)
    log.handlers = [_Notes()]
    log.propagate = False
    try:
        app(prog_name="ai4fire")
    except InputError as error:
        note(f"Error: {error}")
        sys.exit(BAD_INPUT)
    except OSError as error:
        note(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
        sys.exit(BAD_INPUT)
