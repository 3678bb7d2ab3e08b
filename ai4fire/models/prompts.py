"""Templates -> messages."""

import traceback
from pathlib import Path
from uuid import uuid4

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from ai4fire.data.images import image_path
from ai4fire.errors import InputError
from ai4fire.models.requests import Message
from ai4fire.task import Inputs, Prompt

# Marks that no data can hold, so that nothing in an item can pose as an image or a system message.
_IMAGE, _SYSTEM = (f"\x00{uuid4().hex}\x00" for _ in range(2))


def _image(reference: str) -> str:
    image_path(reference)
    return _IMAGE + reference + _IMAGE


class Prompter:
    """Renders one task's prompts. Templates may come from a manifest, so they run in a sandbox."""

    def __init__(self, folder: Path | None, shared: Inputs) -> None:
        self._shared = shared
        self._templates: dict[str, jinja2.Template] = {}
        self._jinja = SandboxedEnvironment(
            loader=jinja2.FileSystemLoader([folder] if folder else []),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._jinja.globals["image"] = _image
        self._jinja.filters["system"] = lambda text: _SYSTEM + text + _SYSTEM

    def messages(self, prompt: Prompt, inputs: Inputs) -> list[Message]:
        values = {**self._shared, **inputs}
        if prompt.adds:
            values |= prompt.adds(values)
        pieces = self._render(prompt.template, values).split(_SYSTEM)
        system, user = "\n".join(pieces[1::2]).strip(), "".join(pieces[::2]).strip()
        if _IMAGE in system or not user:
            raise InputError("the template must leave a user message, and images go in that one")
        messages: list[Message] = [{"role": "system", "content": system}] if system else []
        return [*messages, {"role": "user", "content": _with_images(user) if _IMAGE in user else user}]

    def _render(self, template: str, values: Inputs) -> str:
        try:
            if template not in self._templates:
                named = template.endswith(".jinja") and "{" not in template
                self._templates[template] = (self._jinja.get_template if named else self._jinja.from_string)(template)
                # Jinja copies its globals for each prompt, and a plain dict copies ten times faster than its own.
                self._templates[template].globals = dict(self._jinja.globals)
            return self._templates[template].render(values)
        except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename.endswith(("<template>", "<unknown>", ".jinja"))]
            known = f" It can use: {', '.join(values)}." * isinstance(error, jinja2.UndefinedError)
            raise InputError(f"{f'line {lines[-1]}: ' if lines else ''}{str(error).rstrip('.')}.{known}") from None


def _with_images(text: str) -> list[Message]:
    return [
        {"type": "image_url", "image_url": {"url": piece}} if index % 2 else {"type": "text", "text": piece.strip()}
        for index, piece in enumerate(text.split(_IMAGE))
        if piece.strip()
    ]
