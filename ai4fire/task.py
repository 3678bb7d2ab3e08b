"""The whole plugin contract: source -> items -> prompts -> answers -> metrics.

A task is one `Task` value under the `ai4fire.tasks` entry points. Ready-made answer formats are in
`ai4fire.scoring.answers`, metrics in `ai4fire.scoring.metrics`.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from ai4fire.errors import InputError

if TYPE_CHECKING:
    import matplotlib.figure

Inputs = Mapping[str, Any]
Array = NDArray[Any]
Status = Literal["answered", "abstained", "unparsed", "truncated", "failed"]


# Source -> items. All of it but `training` is stored, so it must be JSON.


class Options(BaseModel):
    """The base of a task's options. A field's `description` is its help text."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Source:
    title: str
    terms: str = ""  # licence and credit, shown wherever results are
    fetch: Callable[[Any], Path] | None = None  # options -> the downloaded source
    how: str = "Name your file as `source`."  # what a user may give as `source`
    shareable_images: bool = False  # whether the terms let a report or export hold the prepared images
    self_contained: bool = True  # False if it names other files, so that every run builds again


@dataclass(slots=True)
class Item:
    id: str
    cluster: str  # items that may fail together, such as the days of one fire
    inputs: dict[str, Any]  # all that a prompt or comparator sees; images come from `data.images.keep_image`
    answer: Any
    meta: dict[str, Any] = field(default_factory=dict)  # for metrics, `--by`, `--cluster` and audits only
    flags: Sequence[str] = ()  # reasons to doubt the item; scores are also shown without flagged items
    arms: Sequence[str] | None = None  # the arms that ask it, if not all; comparators answer every item


@dataclass(frozen=True)
class Predictions:
    """Answers that come with the source, by item id. One left out is unanswered, or outside a comparator's scope."""

    system: str
    values: Mapping[str, Any]
    comparator: bool = False


@dataclass
class ItemSet:
    items: list[Item]
    shared: dict[str, Any] = field(default_factory=dict)  # inputs that every item has in common
    notes: list[str] = field(default_factory=list)  # what the build dropped or changed; printed and stored
    training: Any = None  # handed to the comparators
    predictions: Sequence[Predictions] = ()


class Skipped(Exception):
    """Raised by a comparator that cannot run on this data, with the reason."""


@dataclass(frozen=True)
class Comparator:
    """A system that is no LLM. `predict(inputs, training)` gives a value per item, None outside its scope."""

    name: str
    predict: Callable[[Sequence[Inputs], Any], Sequence[Any]]
    about: str = ""
    metrics: Sequence[str] | None = None  # the metrics that make sense for it, if not all


# Items -> replies


@dataclass(frozen=True)
class Tool:
    """`open(shared)` starts the tool for a run and yields `async use(arguments) -> text`. Errors are text too."""

    name: str
    description: str
    parameters: Mapping[str, Any]  # a JSON schema
    open: Callable[[Inputs], AbstractAsyncContextManager[Callable[[Inputs], Awaitable[str]]]]


@dataclass(frozen=True)
class Prompt:
    """A Jinja template: a `.jinja` file in the task's `prompts` folder, or the text itself.

    It sees the shared inputs, the item's inputs and what `adds` derives from both. `{{ image(frame) }}` places an
    image, and `{% filter system %}...{% endfilter %}` marks the system message.
    """

    template: str
    _: KW_ONLY
    adds: Callable[[Inputs], Inputs] | None = None
    tools: Sequence[Tool] = ()
    max_tool_calls: int = 8
    about: str = ""
    versus: str = "bare"  # the arm that this one is contrasted with
    rewording: bool = False  # the same facts as `versus`, in other words


class Chat(Protocol):
    async def __call__(self, prompt: Prompt, inputs: Inputs, *, shared: bool = False) -> str:
        """Ask and record. A `shared` call is asked once for all items that send the same text."""


@dataclass(frozen=True)
class Pipeline:
    """An arm of several calls. The reply to the last one holds the answer. Plans run it on placeholder replies."""

    run: Callable[[Inputs, Chat], Awaitable[object]]
    _: KW_ONLY
    about: str = ""
    versus: str = "bare"
    rewording: bool = False


Arm = Prompt | Pipeline


# Replies -> estimates


@dataclass(frozen=True)
class Answer:
    find: Callable[[str, bool], str | None]  # (reply, was it cut off) -> the words that state the answer
    read: Callable[[str, Inputs], Any]  # (those words, inputs) -> the value; ValueError if they state none
    version: int = 1


@dataclass(frozen=True)
class Answers:
    """One system's answers in one arm and repeat, a row per item: what a metric measures."""

    items: Sequence[Item]
    values: Sequence[Any]  # without an answer: the task's fallback, or None
    statuses: Sequence[Status]
    facts: Sequence[Inputs]  # `tool_calls` (arguments and result of each); `released` (an imported row's fields)
    cluster: Array  # each row's cluster: a row number of the counts that `Weighted.compute` receives
    shared: Inputs
    arm: str | None  # None for a comparator
    protocol: str

    @cached_property
    def value(self) -> Array:
        """The values as floats. A missing yes or no is NaN; a missing number needs the task's `fallback`."""
        if self.protocol == "default" and any(value is None for value in self.values):
            said_yes_or_no = all(value in (None, 0, 1) for value in self.values)
            # Every comparison with NaN is false, so silence would pass for a faultless forecast.
            if not (said_yes_or_no and np.isin(self.reference, (0, 1)).all()):
                raise InputError(
                    "Some replies hold no number, and the task has no `fallback` that gives one. "
                    "Stored replies are kept: add a fallback and score again."
                )
        return np.array(self.values, float)

    @cached_property
    def reference(self) -> Array:
        return np.array([item.answer for item in self.items], float)

    def column(self, name: str) -> Array:
        """A field of the items' meta or inputs. Among numbers, None becomes NaN."""
        values = [item.meta[name] if name in item.meta else item.inputs[name] for item in self.items]
        gaps = None in values and all(value is None or isinstance(value, int | float) for value in values)
        return np.array(values, float if gaps else None)


@dataclass(frozen=True)
class Ratio:
    """sum(top) / sum(bottom) over items: a mean, a mean over some of the items, or a score such as F1."""

    top: Array  # a number for each item, never their sum or mean
    bottom: Array | float = 1.0


@dataclass(frozen=True)
class Weighted:
    """Any other statistic. `compute` maps counts (clusters x resamples) to a value per resample, NaN if undefined."""

    compute: Callable[[Array], Array]
    fields: Inputs = field(default_factory=dict)  # added to the level's score row
    clusters: int | None = None  # how many the value rests on, if fewer than all
    items: Array | bool = True  # which rows it rests on


@dataclass(frozen=True)
class Metric:
    name: str
    measure: Callable[[Answers], Ratio | Weighted | None]  # None where it does not apply
    _: KW_ONLY
    about: str = ""
    better: Literal["higher", "lower"] | None = "higher"  # None: a description, given no contrasts
    bounds: tuple[float, float] = (-inf, inf)
    # `logit` suits a score from 0 to 1; `mirrored`, one that holds a minimum or maximum.
    interval: Literal["proportion", "logit", "mirrored", "bootstrap"] = "bootstrap"
    resamples: int = 20_000
    fields: Inputs = field(default_factory=dict)  # tell apart metrics of one name, such as `k`


@dataclass(frozen=True)
class Results:
    """What a figure may draw. `answers` is by (system, arm), first repeat; `by(key)` gives score rows per slice."""

    answers: Mapping[tuple[str, str | None], Answers]
    rows: Sequence[Inputs]
    by: Callable[[str], Sequence[Inputs]]


@dataclass(frozen=True)
class Figure:
    """`draw` fills and sizes an empty figure, legibly for 35 models. It returns False if there is nothing to show."""

    name: str
    caption: str
    draw: Callable[["matplotlib.figure.Figure", Results], bool]


# Optional parts


@dataclass(frozen=True)
class Seen:
    """All that the simulated model is shown."""

    text: str  # every message but the tool results
    images: Sequence[Path]
    tools: Sequence[str]
    tool_results: Sequence[str]
    chance: float  # from 0 to 1, fixed by the text


@dataclass(frozen=True)
class Sample:
    """Generated data in the real source's layout, and a simulated model's way with the prompts."""

    write: Callable[[Path], Path]  # an empty folder -> the source written into it
    reply: Callable[[Seen], str | Inputs]  # the reply, or the arguments of a call to the first tool
    options: Inputs = field(default_factory=dict)


@dataclass(frozen=True)
class Audit:
    """A check from the `ai4fire.audits` entry points, named as data."""

    check: str
    settings: Inputs = field(default_factory=dict)


@dataclass(frozen=True)
class Paper:
    """How the AI4Fire paper released and scored the task."""

    folder: str
    items: Callable[[Path, Sequence[Inputs]], ItemSet]  # (a task folder, all its response rows) -> the scored items
    value: Callable[[Inputs], Any]  # a response row -> the value it stored: None, "abstained" or ours in type
    reruns: Sequence[str] = ()  # further folders of the same layout
    cluster: str | None = None  # the meta field it clustered by, if not `Item.cluster`
    drops_unanswered: bool = True  # else unanswered and failed items count as wrong


@dataclass(frozen=True, kw_only=True)
class Task:
    name: str
    question: str
    source: Source
    build: Callable[[Path, Any], ItemSet]  # (source, options); raises `InputError` on bad input
    arms: Mapping[str, Arm]
    answer: Answer
    metrics: Sequence[Metric]  # the first is the headline
    version: int = 1  # raise it when items or scores change meaning
    options: type[Options] = Options
    comparators: Sequence[Comparator] = ()
    fallback: Callable[[Inputs], Any] | None = None  # stands in for no answer; metrics on numbers need one
    cluster_unit: str = "cluster"  # in words, for tables
    slices: Sequence[str] = ()  # meta fields that the report breaks the headline down by
    cautions: Sequence[str] = ()  # shown with every score
    flaws: Sequence[str] = ()  # cautions that undo a verdict: shown first, and on the report's first screen
    figures: Sequence[Figure] = ()
    audits: Sequence[Audit] = ()
    sample: Sample | None = None
    paper: Paper | None = None
    # (items, limit, seed) -> the items to keep, where a plain seeded sample will not do.
    limit: Callable[[list[Item], int, int], list[Item]] | None = None
    # (task, shared) -> the task as one item set needs it, where arms or metrics depend on the data.
    tailor: Callable[["Task", Inputs], "Task"] | None = None
    # (stored items, arms, source, options): puts back what those arms lack here, such as frames or a database.
    # It calls `source()`, which may download, only if it must.
    restore: Callable[[ItemSet, Sequence[str], Callable[[], Path], Any], None] | None = None
    prompts: Path | None = None  # default: `prompts` beside the entry point's module
