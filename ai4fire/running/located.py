"""Reading YAML so that every value knows its line, and a validation error names it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from ai4fire.errors import InputError, suggest

MAX_BYTES, MAX_VALUES, MAX_DEPTH = 2**20, 100_000, 20

Where = tuple[str | int, ...]


@dataclass
class Places:
    name: str
    lines: dict[Where, int] = field(default_factory=dict)

    def fault(self, where: Where, cause: str) -> InputError:
        known = (tuple(map(plain_key, where[:length])) for length in range(len(where), 0, -1))
        line = next((f", line {self.lines[each]}" for each in known if each in self.lines), "")
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in where).lstrip(".")
        return InputError(f"{self.name}{line}: {f'{path}: ' * bool(path)}{cause}{'.' * (cause[-1] not in '.?')}")

    @contextmanager
    def validating(self, model: type[BaseModel], where: Where = ()) -> Iterator[None]:
        """Values are never quoted back: one may be a key."""
        try:
            yield
        except ValidationError as invalid:
            errors = invalid.errors()
            # A misspelt key also makes the right one missing.
            error = next((each for each in errors if each["type"] == "extra_forbidden"), errors[0])
            cause = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
            if error["type"] == "extra_forbidden":
                cause = f"is not a known key. {suggest(error['loc'][-1], _keys(model, error['loc'][:-1]))}"
            elif error["type"] == "missing":
                cause = "is missing"
            elif error["type"] == "model_type":
                cause = "should be lines of `key: value`"
            elif error["type"] == "literal_error":
                hint = suggest(error["input"], re.findall("'(.*?)'", cause))
                cause += f". {hint}" * hint.endswith("?")
            raise self.fault((*where, *error["loc"]), cause) from None


def plain_key(key: Any) -> Any:
    return re.sub(r"[- ]", "_", key.strip().lower()) if isinstance(key, str) else key


def _keys(model: type[BaseModel], where: Where) -> list[str]:
    for part in where:
        if isinstance(part, str) and part in model.model_fields:
            kinds = (model.model_fields[part].annotation, *get_args(model.model_fields[part].annotation))
            model = next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), model)
    return list(model.model_fields)


def read_yaml(path: Path) -> tuple[Any, Places]:
    if not path.is_file():
        raise InputError(f"{path}: no such manifest. `ai4fire init` writes one to start from.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: is larger than {MAX_BYTES >> 20} MB, the limit for a manifest.")
    places = Places(str(path))
    text = path.read_bytes().replace("\xa0".encode(), b" ")  # as pasted from a web page
    return yaml_value(text, str(path), places) or {}, places


def yaml_value(text: str | bytes, path: str, places: Places | None = None) -> Any:
    try:
        root = yaml.compose(text, yaml.SafeLoader)
        return _Reader(places or Places(path)).value(root, ()) if root else None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Indent with spaces, not tabs." * ("\\t" in str(error.problem))
        hint += " Write a path with / or in single quotes." * ("escape" in str(error.problem))
        raise InputError(f"{path}{line}: is not valid YAML: {error.problem}.{hint}") from None
    except yaml.YAMLError:
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path}: is nested more than {MAX_DEPTH} deep.") from None


class _Reader:
    def __init__(self, places: Places) -> None:
        self.places = places
        self._values = 0
        self._constructor = yaml.constructor.SafeConstructor()

    def value(self, node: yaml.Node, where: Where) -> Any:
        self._values += 1
        if self._values > MAX_VALUES or len(where) > MAX_DEPTH:
            raise self.places.fault(
                (), f"holds more than {MAX_VALUES:,} values or is nested more than {MAX_DEPTH} deep"
            )
        self.places.lines.setdefault(tuple(map(plain_key, where)), node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(child, (*where, index)) for index, child in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, where)
        assert isinstance(node, yaml.ScalarNode)
        # As in YAML 1.2: `NO`, `ON`, `007`, `12:30` and dates stay text, and `1e-3` is a number.
        if not node.style and re.fullmatch(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=e))(e[-+]?\d+)?", node.value, re.I):
            return float(node.value)
        typed = re.fullmatch(r"true|false|null|~|[-+]?(0|[1-9][\d_]{0,17})|", node.value, re.I)
        return self._constructor.construct_object(node) if typed else node.value

    def _mapping(self, node: yaml.MappingNode, where: Where) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, child in node.value:
            name = str(key.value)
            if name == "<<" and isinstance(child, yaml.MappingNode):
                merged |= self.value(child, where)
                continue
            self.places.lines[tuple(map(plain_key, (*where, name)))] = key.start_mark.line + 1
            if node.flow_style and child.value == "" and not child.style:
                # `{temperature: 0,7}` and `{temperature:0.7}` are valid YAML, and both would run at 0.
                cause = "holds a key without a value. Write `key: value` with a space, and numbers as 0.7 or 1536"
                raise self.places.fault(where, cause)
            if name in own:
                raise self.places.fault((*where, name), "is given twice")
            own[name] = self.value(child, (*where, name))
        return merged | own
