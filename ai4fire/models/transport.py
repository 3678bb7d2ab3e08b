"""Sending one request once. Retries, limits, cost and storage sit above this, in `running`."""

from typing import Any, Protocol

from ai4fire.models.replies import Reply
from ai4fire.models.requests import Request
from ai4fire.models.settings import Model
from ai4fire.task import Task


class Transport(Protocol):
    async def send(self, request: Request, params: dict[str, Any], task: Task) -> Reply:
        """Raises `Failure`, with no key in its message."""

    async def close(self) -> None: ...


def transport_for(model: Model) -> Transport:
    """Checks the model's name and key, and sends nothing."""
    if model.simulated:
        from ai4fire.models.simulated import Simulated

        return Simulated(model)
    if model.endpoint:
        from ai4fire.models.endpoint import Endpoint

        return Endpoint(model)
    from ai4fire.models.hosted import Hosted

    return Hosted(model)
