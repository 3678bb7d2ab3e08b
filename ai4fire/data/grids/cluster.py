"""Apply one function to the scene's days, here or on a Dask cluster. Only its small results come back."""

import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from time import monotonic
from typing import Any

from ai4fire.data.grids.layer import Dates
from ai4fire.data.grids.scene import Day, Scene
from ai4fire.errors import InputError

log = logging.getLogger("ai4fire")
DAYS_PER_TASK = 16
CONNECT_SECONDS = 10
PROGRESS_SECONDS = 15


def each_day[T](reduce: Callable[[Day], T], scene: Scene, scheduler: Any = None) -> list[T]:
    """`scheduler` is the address of a running Dask scheduler, or a client connected to one."""
    if scheduler is not None:
        return _on_cluster(reduce, scene, scheduler)
    results, told = [], monotonic()
    for day in scene.read(scene.batches()):
        results.append(reduce(day))
        if monotonic() - told > PROGRESS_SECONDS:
            log.info(f"{len(results):,} of {len(scene.dates):,} days")
            told = monotonic()
    return results


def _on_cluster[T](reduce: Callable[[Day], T], scene: Scene, scheduler: Any) -> list[T]:
    from dask.delayed import delayed
    from distributed import KilledWorker

    batches = scene.batches()
    step = max(1, DAYS_PER_TASK * len(batches) // len(scene.dates))
    shared = delayed(scene, traverse=False)  # sent once, not with each task
    tasks = [delayed(_task)(reduce, shared, batches[at : at + step]) for at in range(0, len(batches), step)]
    with _connect(scheduler) if isinstance(scheduler, str) else nullcontext(scheduler) as client:
        if not client.nthreads():
            log.warning("The cluster has no worker yet; waiting for one.")
        try:
            return [result for part in client.gather(client.compute(tasks)) for result in part]
        except (KilledWorker, RuntimeError, ImportError, OSError) as error:
            raise InputError(
                f"--scheduler: the cluster failed ({str(error).partition(chr(10))[0]}). Its scheduler and workers need "
                "this package with the maps extra, the files at the same paths, and the memory for one day's maps."
            ) from error


def _task[T](reduce: Callable[[Day], T], scene: Scene, batches: Sequence[Dates]) -> list[T]:
    return [reduce(day) for day in scene.read(batches)]


def _connect(address: str) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler: no Dask scheduler answers at '{address}' ({error}).") from None
