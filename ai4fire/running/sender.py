"""Getting one reply out of one model: the probe, the only retry layer, limits and cost."""

import asyncio
import logging
import random
import time
from collections import Counter
from typing import Any

from ai4fire.models.failures import LONGEST_WAIT_S, Cause, Failure, adapt, adaptations, unsent
from ai4fire.models.prices import billed_tokens, cost, cost_at_most, price_of
from ai4fire.models.replies import Reply
from ai4fire.models.requests import Request, images_in, input_tokens
from ai4fire.models.settings import output_cap, with_cap
from ai4fire.models.transport import Transport
from ai4fire.running.agenda import Agenda, Job
from ai4fire.running.limits import Budget, Halt, Stopped, Throttle
from ai4fire.store.journal import Journal

log = logging.getLogger("ai4fire")
FIRST_BACKOFF_S, LONGEST_BACKOFF_S = 0.25, 30
PATIENCE = 5  # failed requests in a row, before the rest are not tried
PROBE_RETRIES = {Cause.UNREACHABLE: 2, Cause.SERVER: 5, Cause.LOST: 5}
LONGEST_REASON = 400


class Reconsider(Exception):
    """The model has just refused images or native tools, so the job is to be looked at again."""


class Sender:
    def __init__(self, agenda: Agenda, transport: Transport, budget: Budget | None, journal: Journal) -> None:
        self.halt = Halt()
        self.given_up: dict[tuple[str, str], str] = {}  # by task and arm, the reason
        self._agenda, self._model = agenda, agenda.model
        self._transport, self._budget, self._journal = transport, budget, journal
        self._price = price_of(agenda.model)
        self._params: dict[str, Any] = agenda.learned.get("params", agenda.model.request_params)
        self._throttle = Throttle(agenda.model, self.halt)
        self._probing = asyncio.Lock()
        self._proven: set[tuple[str, ...]] = set()  # the kinds of request that have worked
        self._answered: set[tuple[str, str]] = set()
        self._refusals: Counter[tuple[str, str]] = Counter()
        self._outages = 0
        self._largest_image_prompt = 0

    async def send(self, request: Request, job: Job, cap: int | None = None) -> Reply:
        """The first request of each kind goes alone, so that a model that cannot work is found at once."""
        needs = ("images",) * bool(job.question.images and images_in(request)) + ("tools",) * ("tools" in request)
        arm = (job.question.script.label, job.question.arm)
        try:
            if needs not in self._proven or arm in self._refusals:
                async with self._probing:
                    if arm in self.given_up:
                        raise Stopped
                    if needs not in self._proven or arm in self._refusals:
                        return self._worked(arm, await self._probe(request, job, cap, needs))
            return self._worked(arm, await self._retrying(request, job, self._params, cap))
        except Failure as failure:
            self._failed(arm, job, failure)
            raise

    def _worked(self, arm: tuple[str, str], reply: Reply) -> Reply:
        self._outages = 0
        self._answered.add(arm)
        self._refusals.pop(arm, None)
        return reply

    def _failed(self, arm: tuple[str, str], job: Job, failure: Failure) -> None:
        failure.message = failure.message[:LONGEST_REASON] + "..." * (len(failure.message) > LONGEST_REASON)
        if failure.cause is Cause.FATAL or (failure.cause is Cause.UNREACHABLE and not self._proven):
            self.halt.call(failure.message)
        elif failure.cause is not Cause.REFUSED:
            self._outages += 1
            if self._outages >= (PATIENCE if self._proven else 2):
                self.halt.call(f"request after request failed, retries included: {failure.message}")
        elif arm not in self._answered and not job.failed_before:
            self._refusals[arm] += 1
            if self._refusals[arm] >= PATIENCE:
                self.given_up[arm] = failure.message

    async def _probe(self, request: Request, job: Job, cap: int | None, needs: tuple[str, ...]) -> Reply:
        agenda, params = self._agenda, self._params
        chosen = with_cap(self._model.params, cap) if cap else self._model.params
        if not self._proven:
            await self.halt.sleep(min(agenda.learned.get("not_before", 0) - time.time(), LONGEST_WAIT_S))
        while True:
            if agenda.cannot(job.question) or ("tools" in needs and not agenda.native_tools):
                raise Reconsider
            try:
                reply = await self._retrying(request, job, params, cap, probe=needs)
                break
            except Failure as failure:
                if failure.cause is Cause.REFUSED and (other := adapt(params, chosen, failure.message)):
                    params = other
                elif "images" in needs and self._model.vision is None and failure.rules_out("images"):
                    agenda.learned["vision"] = failure.message[:LONGEST_REASON]
                elif "tools" in needs and self._model.tools is None and failure.rules_out("tools"):
                    agenda.learned["tools"] = False
                    log.info("%s refuses native tool calls, so it is given its tools as text.", self._model.system)
                elif not self._proven and (name := failure.refused_parameter(self._model.params)):
                    advice = f"it refuses `{name}`, and no parameter that you set is dropped. Change or remove it"
                    raise Failure(Cause.FATAL, f"{advice}: {failure.message}") from None
                else:
                    raise
        if params is not self._params:
            for note in adaptations(self._params, params):
                log.warning("%s %s.", self._model.system, note)
            self._params = agenda.learned["params"] = params
        if left_out := [name for name in unsent(params, reply.params) if name not in agenda.learned.get("unsent", ())]:
            log.warning("%s: litellm does not send %s to this provider.", self._model.system, ", ".join(left_out))
            agenda.learned["unsent"] = [*agenda.learned.get("unsent", ()), *left_out]
        if reply.cut_off and not self._proven:
            log.warning(
                "%s: its first reply was cut off at the output cap. Consider more `max_tokens`.", self._model.system
            )
        self._proven.add(needs)
        return reply

    async def _retrying(
        self, request: Request, job: Job, params: dict[str, Any], cap: int | None, probe: tuple[str, ...] | None = None
    ) -> Reply:
        tries = 0
        while True:
            try:
                return await self._once(request, job, with_cap(params, cap) if cap else params)
            except Failure as failure:
                retries = self._model.retries
                if not self._proven:
                    retries = min(retries, PROBE_RETRIES.get(failure.cause, retries))
                hopeless = failure.cause in (Cause.REFUSED, Cause.FATAL) or any(map(failure.rules_out, probe or ()))
                if not hopeless and failure.retry_after:
                    await self._remember_wait(failure.retry_after)
                if hopeless or tries >= retries:
                    raise
                backoff = min(FIRST_BACKOFF_S * 2**tries, LONGEST_BACKOFF_S)
                await self.halt.sleep(max(failure.retry_after, backoff / 2) + random.uniform(0, backoff / 2))
                tries += 1

    async def _remember_wait(self, seconds: float) -> None:
        """So that a run which is stopped and started at once does not come back early."""
        agenda = self._agenda
        agenda.learned["not_before"] = max(agenda.learned.get("not_before", 0), time.time() + seconds)
        for system in agenda.systems.values():
            self._journal.add_system(agenda.described(system))
        await self._journal.saved()

    async def _once(self, request: Request, job: Job, params: dict[str, Any]) -> Reply:
        expected = input_tokens(request) if self._model.tokens_per_minute else 0
        most, busy = None, False
        billed: float | None = 0.0
        try:
            await self._throttle.enter(expected)
            most = await self._reserve(request, params)
            self.halt.check()
            started, billed = time.perf_counter(), None
            reply = await self._transport.send(request, params, job.question.script.task)
            reply.latency_s, reply.time = round(time.perf_counter() - started, 4), round(time.time(), 3)
            if reply.usage:
                billed = reply.cost_usd = cost(self._price, reply.usage) if self._price else None
                self._learn_from_usage(reply.usage, job, expected)
            return reply
        except Failure as failure:
            busy, billed = failure.cause is Cause.BUSY, None if failure.cause is Cause.LOST else 0.0
            raise
        finally:
            self._throttle.leave(busy=busy)
            if self._budget and most is not None:
                self._budget.settle(most, billed)

    async def _reserve(self, request: Request, params: dict[str, Any]) -> float | None:
        if not (self._budget and self._price):
            return None
        tokens = input_tokens(request, at_most=True)
        tokens = max(tokens, self._largest_image_prompt * 2) if images_in(request) else tokens
        most = cost_at_most(self._price, tokens, output_cap(params) or 0)
        await self._budget.reserve(most, self.halt)
        await self._journal.saved()  # so that the reservation outlives a kill
        return most

    def _learn_from_usage(self, usage: dict[str, Any], job: Job, expected: int) -> None:
        if expected:
            self._throttle.charge(max(sum(billed_tokens(usage)) - expected, 0))
        if job.question.images:
            self._largest_image_prompt = max(self._largest_image_prompt, billed_tokens(usage)[0])
