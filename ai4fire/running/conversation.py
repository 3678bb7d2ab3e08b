"""The one recorded `chat` call. A single prompt, a tool loop and a pipeline all store and resume through it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from math import nan
from typing import Any

from ai4fire.data.hashing import digest
from ai4fire.models.replies import Reply
from ai4fire.models.requests import Request, call_key
from ai4fire.models.tools import tool_loop
from ai4fire.running.agenda import Agenda, Job
from ai4fire.running.limits import Stopped
from ai4fire.running.questions import Script
from ai4fire.running.sender import Sender
from ai4fire.store.journal import Journal
from ai4fire.store.schema import Attempt
from ai4fire.task import Inputs, Prompt, Tool

log = logging.getLogger("ai4fire")


@dataclass
class Progress:
    system: str
    total: int
    done: int
    failed: int = 0
    sent: int = 0
    cost_usd: float = 0.0  # of what was sent this time; NaN if any price or usage is unknown
    problems: list[str] = field(default_factory=list)  # why it is not finished


class Toolbox(AsyncExitStack):
    """Each tool is started once, on first use, for all models."""

    def __init__(self) -> None:
        super().__init__()
        self._opening = asyncio.Lock()
        self._open: dict[tuple[str, str], Callable[[Inputs], Awaitable[str]]] = {}

    async def use(self, script: Script, tool: Tool, arguments: Inputs) -> str:
        async with self._opening:
            if (script.label, tool.name) not in self._open:
                self._open[script.label, tool.name] = await self.enter_async_context(tool.open(script.shared))
        return await self._open[script.label, tool.name](arguments)


class Recorder:
    """One model's calls: each is read from the run if it is there, and otherwise paid for once and stored."""

    def __init__(
        self, agenda: Agenda, sender: Sender, journal: Journal, toolbox: Toolbox, stored: set[str], progress: Progress
    ) -> None:
        self.agenda, self.sender, self.journal, self.toolbox = agenda, sender, journal, toolbox
        self.in_flight: dict[str, asyncio.Event] = {}
        self.progress = progress
        self._identity, self._stored = agenda.model.identity, stored
        self._address = agenda.model.address

    async def call(self, request: Request, job: Job, shared: bool, cap: int | None = None) -> tuple[str, Reply]:
        request_hash = digest(request)
        key = call_key(self._identity, request_hash, None if shared else job.question.item.id, job.repeat, cap)
        while key in self.in_flight:
            await self.in_flight[key].wait()
        if key in self._stored:
            if not (stored := self.journal.run.reply(key)):
                raise Stopped  # the disk is full, and the reply is set aside
            reply = Reply(**stored)
        else:
            self.in_flight[key] = asyncio.Event()
            try:
                reply = await self.sender.send(request, job, cap)
                self.journal.add_call(key, self.agenda.model.system, request_hash, request, reply)
                self._stored.add(key)
                self.progress.sent += 1
                self.progress.cost_usd += nan if reply.cost_usd is None else reply.cost_usd
                self._note(job, "addresses", self._address)
                await self.journal.saved()
            finally:
                self.in_flight.pop(key).set()
        if len(served := self._note(job, "served", reply.served_model)) > 1:
            log.warning(
                "%s: the served model changed within this run: %s.", self.agenda.model.system, ", ".join(served)
            )
        return key, reply

    def _note(self, job: Job, fact: str, value: Any) -> list[str]:
        """Keep each distinct value with the system. Returns them all when this one is new."""
        system = self.agenda.systems[job.question.script.label]
        seen: list[str] = system.learned.setdefault(fact, [])
        if value is None or value in seen:
            return []
        seen.append(value)
        self.journal.add_system(self.agenda.described(system))
        return seen


class Conversation:
    """One attempt at one item."""

    def __init__(self, recorder: Recorder, job: Job) -> None:
        self._recorder, self._job, self._script = recorder, job, job.question.script
        self._keys: list[str] = []
        self._facts: dict[str, Any] = {}
        self._last = Reply()

    async def attempt(self) -> Attempt:
        question = self._job.question
        arm = self._script.built.arms[question.arm]
        if isinstance(arm, Prompt):
            await self.chat(arm, question.item.inputs)
        else:
            await arm.run({**self._script.shared, **question.item.inputs}, self.chat)
        outcome = {"text": self._last.text, "cut_off": self._last.cut_off, "calls": self._keys, "facts": self._facts}
        return self._recorder.agenda.attempt(self._job, **outcome)

    async def chat(self, prompt: Prompt, inputs: Inputs, *, shared: bool = False) -> str:
        messages = self._script.prompter.messages(prompt, inputs)
        if prompt.tools:
            self._last = await self._with_tools(prompt, messages, shared)
        else:
            self._last = await self._ask({"messages": messages}, shared)
        return self._last.text

    async def _ask(self, request: Request, shared: bool) -> Reply:
        key, reply = await self._recorder.call(request, self._job, shared)
        self._keys.append(key)
        if reply.cut_off and self._job.cap:
            key, reply = await self._recorder.call(request, self._job, shared, self._job.cap)
            self._keys.append(key)
            self._facts["raised_cap"] = self._job.cap
        return reply

    async def _with_tools(self, prompt: Prompt, messages: list[dict[str, Any]], shared: bool) -> Reply:
        recorder, tools = self._recorder, {tool.name: tool for tool in prompt.tools}

        async def use(name: str, arguments: Inputs) -> str:
            key = digest(self._keys[-1], self._script.shared_hash, name, arguments)
            if (result := recorder.journal.run.tool_result(key)) is None:
                result = await recorder.toolbox.use(self._script, tools[name], arguments)
                recorder.journal.add_tool_result(key, result)
            return result

        native = recorder.agenda.native_tools
        reply, calls = await tool_loop(prompt, messages, lambda request: self._ask(request, shared), use, native=native)
        made = [{"name": call.name, "arguments": call.arguments or {}, "result": call.result} for call in calls]
        self._facts["tool_calls"] = self._facts.get("tool_calls", []) + made
        return reply
