"""Running a sweep on its own thread, so that it works inside a notebook and Ctrl-C loses nothing."""

import asyncio
import logging
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress

from ai4fire.running.runner import Sweep
from ai4fire.store.writer import RunWriter

log = logging.getLogger("ai4fire")
REFRESH_S = 0.2


def run_sweep(sweep: Sweep, run: RunWriter, invocation: int, refresh: Callable[[], None]) -> bool:
    """Returns whether it was interrupted. A first signal waits for the replies in flight; a second does not."""
    signals: list[int] = []
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner, ThreadPoolExecutor(1) as thread:
        loop = runner.get_loop()
        asking = loop.create_task(sweep.ask(run, invocation))

        def interrupt() -> None:
            if len(signals) > 1:
                asking.cancel()
            else:
                log.warning("Stopping once the replies in flight are stored. Interrupt again to give them up.")
                sweep.stop("it was interrupted")

        def on_signal(number: int, _: object) -> None:
            signals.append(number)
            loop.call_soon_threadsafe(interrupt)

        with _handling(on_signal):
            finished = thread.submit(loop.run_until_complete, asking)
            while wait([finished], REFRESH_S).not_done:
                refresh()
        thread.submit(runner.close).result()
    with suppress(asyncio.CancelledError):
        finished.result()
    return bool(signals)


@contextmanager
def _handling(handler: Callable[[int, object], None]) -> Iterator[None]:
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)
