"""What holds a request back: a stop, the provider's limits, and the budget."""

import asyncio
import sys
import time
from collections import deque
from contextlib import suppress

from ai4fire.models.settings import Model

# Concurrency holds steady while up to a quarter of requests are refused, and falls when more are.
RECOVERY_PER_SUCCESS = 0.34


def allow_connections(count: int) -> None:
    """Each is an open file, and macOS starts a process with room for 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = count + 256 if hard == resource.RLIM_INFINITY else min(count + 256, hard)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


class Stopped(Exception):
    """The request was not sent, and is left for the next run."""


class Halt:
    """Why a model sends no more requests. Those in flight still finish, and are stored."""

    def __init__(self) -> None:
        self.reason: str | None = None
        self._called = asyncio.Event()

    def call(self, reason: str) -> None:
        self.reason = self.reason or reason
        self._called.set()

    def check(self) -> None:
        if self.reason:
            raise Stopped

    async def sleep(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self.reason and (left := until - time.monotonic()) > 0:  # a timer may fire a little early
            with suppress(TimeoutError):
                await asyncio.wait_for(self._called.wait(), left)
        self.check()


class Throttle:
    """One model's concurrency, which backs off when it is refused and recovers, and its rates per minute."""

    def __init__(self, model: Model, halt: Halt) -> None:
        self._model, self._halt = model, halt
        self._allowed = float(model.concurrency)
        self._active = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._next_request = self._next_tokens = 0.0

    async def enter(self, tokens: int) -> None:
        while self._active + 1 > self._allowed:
            self._waiting.append(asyncio.get_running_loop().create_future())
            await self._waiting[-1]
        self._active += 1
        if self._model.requests_per_minute or self._model.tokens_per_minute:
            while (wait := max(self._next_request, self._next_tokens) - time.monotonic()) > 0:
                await self._halt.sleep(wait)
            self._next_request = time.monotonic() + 60 / (self._model.requests_per_minute or float("inf"))
            self.charge(tokens)

    def charge(self, tokens: int) -> None:
        if self._model.tokens_per_minute:
            self._next_tokens = max(self._next_tokens, time.monotonic()) + 60 * tokens / self._model.tokens_per_minute

    def leave(self, *, busy: bool) -> None:
        self._active -= 1
        self._allowed = min(max(self._allowed + (-1 if busy else RECOVERY_PER_SUCCESS), 1), self._model.concurrency)
        for _ in range(min(int(self._allowed) - self._active, len(self._waiting))):
            if not (waiter := self._waiting.popleft()).done():
                waiter.set_result(None)


class Budget:
    """A hard cap on a run's cost. Each request first reserves the most that it could cost."""

    def __init__(self, cap: float, spent: float) -> None:
        self.cap, self.spent = cap, spent
        self._unbilled = 0.0
        self._reserved: list[float] = []
        self._settled = asyncio.Event()

    def unreported(self) -> float:
        """What may have been billed with no reply to show for it, were the process killed now."""
        return self._unbilled + sum(self._reserved)

    async def reserve(self, most: float, halt: Halt) -> None:
        while most and self.spent + self.unreported() + most > self.cap:
            if not self._reserved:
                lost = f", ${self._unbilled:,.4g} is set aside for lost replies" * bool(self._unbilled)
                halt.call(
                    f"the budget of ${self.cap:,g} is reached: ${self.spent:,.4g} is spent{lost}, and the next request "
                    f"could cost ${most:,.4g}. Raise `budget_usd` to go on"
                )
            halt.check()
            self._settled.clear()
            await self._settled.wait()
        self._reserved.append(most)

    def settle(self, most: float, billed: float | None) -> None:
        """`billed` is None where the request may have been billed and no usage came back."""
        self._reserved.remove(most)
        self.spent += billed or 0
        self._unbilled += most if billed is None else 0
        self._settled.set()
