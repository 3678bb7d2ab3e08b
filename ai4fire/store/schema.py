"""The tables, and the records that go in and out of them. A change here needs a new FORMAT and a migration."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

FILE = "run.sqlite"
FORMAT = 1
APPLICATION_ID = 0x41493446  # "AI4F"
NOT_ASKED = "not asked yet"

TABLES = """
CREATE TABLE invocations (
    id INTEGER PRIMARY KEY, started TEXT NOT NULL, manifest TEXT NOT NULL, versions TEXT NOT NULL,
    unreported_usd REAL NOT NULL DEFAULT 0  -- an allowance for requests that were sent and brought no bill
);
CREATE TABLE tasks (name TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE items (
    task TEXT NOT NULL, id TEXT NOT NULL,
    position INTEGER,  -- null once a later build has left the item out; its attempts stay
    cluster TEXT NOT NULL, inputs TEXT NOT NULL, answer TEXT NOT NULL, meta TEXT NOT NULL, flags TEXT NOT NULL,
    arms TEXT NOT NULL, PRIMARY KEY (task, id)
);
CREATE TABLE systems (task TEXT NOT NULL, name TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (task, name));
CREATE TABLE attempts (
    task TEXT NOT NULL, system TEXT NOT NULL, arm TEXT NOT NULL, item_id TEXT NOT NULL, repeat INTEGER NOT NULL,
    text TEXT, value TEXT, cut_off INTEGER NOT NULL, error TEXT, facts TEXT, calls TEXT, prompt TEXT,
    PRIMARY KEY (task, system, arm, item_id, repeat)
);
CREATE TABLE requests (hash TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE calls (
    key TEXT PRIMARY KEY, system TEXT NOT NULL, request TEXT NOT NULL, served_model TEXT, cost_usd REAL,
    reply TEXT NOT NULL
);
CREATE TABLE tool_results (key TEXT PRIMARY KEY, result TEXT NOT NULL);
"""

Kind = Literal["model", "simulated", "comparator", "outside", "imported"]


@dataclass
class TaskRecord:
    name: str  # in results; two entries of one plugin have two names
    plugin: str
    version: int
    options: dict[str, Any] = field(default_factory=dict)
    shared: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    source: dict[str, Any] = field(default_factory=dict)  # name and sha256
    items_sha256: str = ""
    recipe: str = ""  # a hash of all that went into the build
    generated: bool = False
    findings: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class System:
    task: str
    name: str
    kind: Kind
    settings: dict[str, Any] = field(default_factory=dict)
    identity: str = ""  # a hash of the settings that can change a reply
    learned: dict[str, Any] = field(default_factory=dict)  # what the model refused: `vision`, `tools`
    notes: list[str] = field(default_factory=list)


class Attempt(NamedTuple):
    """A model's attempt has `text`; a comparator's or outside system's has `value`; an imported one has both."""

    task: str
    system: str
    arm: str | None
    item_id: str
    repeat: int = 0
    text: str | None = None
    value: Any = None
    cut_off: bool = False
    error: str | None = None  # the call failed, or is not asked yet
    facts: Mapping[str, Any] | None = None
    calls: Sequence[str] = ()
    prompt: str | None = None  # a hash of how the item is asked; None if it was not asked here


class Call(NamedTuple):
    key: str
    system: str
    request: dict[str, Any]  # messages and tools; images by hash
    reply: dict[str, Any]  # the fields of `models.replies.Reply`
