"""Working through every model's agenda, side by side, until it is done or stopped."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence

from ai4fire.errors import InputError
from ai4fire.models.failures import Failure
from ai4fire.models.prices import price_of
from ai4fire.models.settings import Model, output_cap
from ai4fire.models.transport import Transport, transport_for
from ai4fire.running.agenda import Agenda, Job
from ai4fire.running.conversation import Conversation, Progress, Recorder, Toolbox
from ai4fire.running.limits import Budget, Halt, Stopped, allow_connections
from ai4fire.running.sender import Reconsider, Sender
from ai4fire.store.journal import Journal
from ai4fire.store.writer import RunWriter


def check_model(model: Model, budget_usd: float | None) -> Transport:
    """Refuse now what would fail later, or could not be held to the budget."""
    if budget_usd is not None and price_of(model) is None:
        raise InputError(
            f"{model.system}: its price is unknown, so `budget_usd` cannot hold it. Give it one, in US dollars per "
            "million tokens: `price: {input: 0.2, output: 0.6}`."
        )
    if budget_usd is not None and output_cap(model.request_params) is None:
        raise InputError(f"{model.system}: `budget_usd` cannot hold a model without `max_tokens`.")
    return transport_for(model)


class Sweep:
    def __init__(self, agendas: Sequence[Agenda], budget_usd: float | None) -> None:
        self.progress = {
            each.model.system: Progress(each.model.system, each.done + len(each.jobs), each.done) for each in agendas
        }
        self.unwritable: str | None = None
        self._work = [(agenda, check_model(agenda.model, budget_usd)) for agenda in agendas if agenda.jobs]
        self._budget_usd = budget_usd
        self._halts: list[Halt] = []
        self._stopped: str | None = None

    def stop(self, reason: str) -> None:
        """Send nothing more. Call it on the sweep's event loop."""
        self._stopped = reason
        for halt in self._halts:
            halt.call(reason)

    async def ask(self, run: RunWriter, invocation: int) -> None:
        if not self._work:
            return
        in_flight = sum(min(agenda.model.concurrency, len(agenda.jobs)) for agenda, _ in self._work)
        allow_connections(in_flight)
        journal = Journal(run, invocation, in_flight, self.stop)
        budget = None if self._budget_usd is None else Budget(self._budget_usd, run.spent_usd())
        journal.unreported_usd = budget.unreported if budget else None
        stored = run.call_keys()
        try:
            async with Toolbox() as toolbox:
                models = []
                for agenda, transport in self._work:
                    toolbox.push_async_callback(transport.close)
                    sender = Sender(agenda, transport, budget, journal)
                    self._halts.append(sender.halt)
                    recorder = Recorder(agenda, sender, journal, toolbox, stored, self.progress[agenda.model.system])
                    models.append(_Shift(recorder, self.stop).work())
                if self._stopped:
                    self.stop(self._stopped)
                outcomes = await asyncio.gather(*models, return_exceptions=True)
        finally:
            journal.close()
            self.unwritable = journal.failed
        _raise_first(outcomes)


class _Shift:
    """One model's workers, who share its jobs."""

    def __init__(self, recorder: Recorder, stop: Callable[[str], None]) -> None:
        self._recorder, self._stop = recorder, stop
        self._agenda, self._progress = recorder.agenda, recorder.progress
        self._jobs = iter(self._agenda.jobs)
        self._open = Counter(job.question.script.label for job in self._agenda.jobs)  # by task
        self._first_failure = ""

    async def work(self) -> None:
        agenda, recorder = self._agenda, self._recorder
        workers = (self._work_through() for _ in range(agenda.model.concurrency))
        outcomes = await asyncio.gather(*workers, return_exceptions=True)
        while recorder.in_flight:  # a pipeline that failed may have left other calls running
            await next(iter(recorder.in_flight.values())).wait()
        self._progress.problems = self._problems() if self._open.total() else []
        agenda.problems = dict.fromkeys(+self._open, self._progress.problems)
        for system in agenda.systems.values():
            recorder.journal.add_system(agenda.described(system))
        _raise_first(outcomes)

    def _problems(self) -> list[str]:
        sender = self._recorder.sender
        arms: dict[str, list[str]] = {}
        for (label, arm), reason in sender.given_up.items():
            arms.setdefault(reason, []).append(f"{label} {arm}")
        problems = [f"was given up in {', '.join(names)}: {reason}" for reason, names in arms.items()]
        problems += [f"stopped: {sender.halt.reason}"] * bool(sender.halt.reason)
        return problems or [f"failed on {self._progress.failed:,} of its items, first because {self._first_failure}"]

    async def _work_through(self) -> None:
        for job in self._jobs:
            if self._recorder.sender.halt.reason:
                return
            try:
                await self._do(job)
                self._open[job.question.script.label] -= 1
            except Stopped:
                continue
            except Failure as failure:
                if not job.cap:  # else the truncated attempt stands
                    self._recorder.journal.add_attempt(self._agenda.attempt(job, error=failure.message))
                self._progress.failed += 1
                self._first_failure = self._first_failure or failure.message
            except Exception as fault:
                self._stop(f"{type(fault).__name__} in {job.question.script.label}")  # the replies in flight are paid
                raise

    async def _do(self, job: Job) -> None:
        agenda, journal = self._agenda, self._recorder.journal
        while not agenda.cannot(job.question):
            try:
                attempt = await Conversation(self._recorder, job).attempt()
            except Reconsider:
                continue
            journal.add_attempt(attempt)
            if not (again := agenda.again(job, attempt)):
                self._progress.done += 1
                return
            job = again
        agenda.skipped.append(job.question)
        journal.drop_attempt(agenda.attempt(job))
        self._progress.total -= 1


def _raise_first(outcomes: Sequence[BaseException | None]) -> None:
    for outcome in outcomes:
        if outcome:
            raise outcome
