"""What each item is asked in each arm, found by a dry run that sends nothing."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple

from ai4fire.data.hashing import digest
from ai4fire.data.images import image_path
from ai4fire.data.plugins import base_arm
from ai4fire.errors import InputError
from ai4fire.models.prompts import Prompter
from ai4fire.models.requests import Request, images_in, text_of
from ai4fire.models.tools import opening
from ai4fire.running.building import Built
from ai4fire.task import Inputs, Item, Prompt

EARLIER_REPLY = "(An earlier reply goes here.)"
PLACEHOLDER = " ".join([EARLIER_REPLY] * 30)  # about as long as a real one, for the plan


class Step(NamedTuple):
    prompt: Prompt
    request: Request
    shared: bool


class Question(NamedTuple):
    """One item in one arm. Every model is asked the same."""

    script: Script
    arm: str
    item: Item
    fingerprint: str
    images: bool
    tools: bool


class Script:
    """One task's prompts."""

    def __init__(self, built: Built) -> None:
        self.built, self.task, self.label, self.shared = built, built.task, built.record.name, built.record.shared
        self.prompter = Prompter(built.task.prompts, self.shared)
        self.shared_hash = digest(self.shared)

    def asks(self, item: Item, arm: str) -> bool:
        return item.arms is None or base_arm(self.task, arm) in item.arms

    def steps(self, item: Item, arm: str) -> list[Step]:
        """The first request of each call. A pipeline is run on placeholder replies."""
        how = self.built.arms.get(arm) or self.task.arms[arm]
        steps: list[Step] = []

        def note(prompt: Prompt, inputs: Inputs, shared: bool = False) -> None:
            steps.append(Step(prompt, opening(prompt, self.prompter.messages(prompt, inputs)), shared))

        async def chat(prompt: Prompt, inputs: Inputs, *, shared: bool = False) -> str:
            note(prompt, inputs, shared)
            return PLACEHOLDER

        async def rehearse() -> None:
            assert not isinstance(how, Prompt)
            await how.run({**self.shared, **item.inputs}, chat)

        try:
            if isinstance(how, Prompt):
                note(how, item.inputs)
            else:
                _REHEARSALS.submit(lambda: asyncio.run(rehearse())).result()
        except InputError as error:
            raise InputError(f"{self.label}, the template of arm '{arm}', on item {item.id}: {error}") from None
        return steps

    def text(self, item: Item, arm: str) -> str:
        texts = (text_of(message) for step in self.steps(item, arm) for message in step.request["messages"])
        return "\n\n".join(texts).replace(PLACEHOLDER, EARLIER_REPLY)

    @cached_property
    def questions(self) -> list[Question]:
        """In a shuffled order with an item's arms side by side, so that a stopped run is a paired sample."""
        items = sorted(self.built.asked, key=lambda item: digest(item.id))
        return [self._question(item, arm) for item in items for arm in self.built.arms if self.asks(item, arm)]

    def _question(self, item: Item, arm: str) -> Question:
        steps = self.steps(item, arm)
        images = [image for step in steps for image in images_in(step.request)]
        if not all(image_path(image).exists() for image in images):
            raise InputError(f"{self.label}: the image of item {item.id} is not in the cache. Build from its `source`.")
        budgets = [step.prompt.max_tool_calls for step in steps if step.prompt.tools]
        # What a tool returns depends on the shared inputs.
        fingerprint = digest([step.request for step in steps], budgets and [budgets, self.shared_hash])[:16]
        return Question(self, arm, item, fingerprint, bool(images), bool(budgets))


# A notebook's thread already runs an event loop.
_REHEARSALS = ThreadPoolExecutor(1)
