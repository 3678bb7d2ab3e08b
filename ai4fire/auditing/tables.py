"""Files as `Data`: one table, with its label, groups, splits and time."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from ai4fire.auditing.columns import Column
from ai4fire.auditing.contract import Data
from ai4fire.auditing.kinds import read_column
from ai4fire.auditing.split_names import split_role
from ai4fire.data.cells import fold
from ai4fire.data.table import Table, read_table
from ai4fire.errors import InputError, some
from ai4fire.task import Array

FILE = "file"  # names the column that says which file a row came from
log = logging.getLogger("ai4fire")


@dataclass(frozen=True)
class Roles:
    label: str | None = None
    group: str | None = None
    split: str | None = None
    time: str | None = None
    id: str | None = None
    others: Sequence[str] = ()  # further columns that must exist
    ignore: Sequence[str] = ()


def table_data(
    paths: Sequence[Path], roles: Roles, sheet: str | None = None, only: Sequence[str] | None = None
) -> Data:
    """Files are stacked. Each stands for a split if it is named like one, else, without a label, for a label."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError(f"A file is named twice in {some(paths)}.")
    named = [roles.label, roles.group, roles.split, roles.time, roles.id, *roles.others]
    required = [name for name in named if name and not (name == FILE and len(paths) > 1)]
    tables = [read_table(path, required, optional=only, sheet=sheet) for path in paths]
    names = _column_names(tables)
    if unknown := [name for name in roles.ignore if not any(name in table for table in tables)]:
        raise tables[0].no_column(*unknown)

    def spelled(name: str | None) -> str | None:
        return next((table.name(name) for table in tables if name and name in table), name)

    label, group, split, time = map(spelled, (roles.label, roles.group, roles.split, roles.time))
    ignored = set(map(spelled, roles.ignore)) - set(map(spelled, named))
    with duckdb.connect(config={"enable_external_access": False}) as database:
        kinds: dict[str | None, Any] = {group: "text", split: "text", spelled(roles.id): "text"}
        columns = {name: read_column(database, tables, name, kinds.get(name)) for name in names if name not in ignored}
    if time:
        _check_time(columns.get(time), tables, time)

    files = _file_column(paths, [len(table) for table in tables], FILE if FILE not in columns else "(file)")
    if not split and (split := _split_column([column for name, column in columns.items() if name != label])):
        log.info("'%s' holds %s, so it counts as the split (see --split).", split, some(columns[split].levels))
    inputs = [name for name in columns if name not in (label, group, split)]
    if len(paths) > 1:
        columns[files.name] = files
        if not split and label != files.name and all(split_role(str(name)) for name in files.levels):
            split = files.name
        elif not label and split != files.name:
            label = files.name
        for role in {label: "label", split: "split"}.get(files.name, "").split():
            log.info("Each file stands for a %s: %s.", role, some(files.levels))
    if label and not len(columns[label].levels):
        raise InputError(f"{paths[0]}: the label column '{label}' is empty.")

    if group:
        groups = _groups(columns[group].codes, files.codes if label == files.name else 0)
    else:
        group, groups = _blocks([columns[name] for name in inputs], columns.get(label or ""), len(files.codes))
    ids = columns.get(spelled(roles.id) or "") or _id_column(list(columns.values()))
    starts = np.cumsum([0, *map(len, tables)])

    def row_id(row: int) -> str:
        if ids and ids.codes[row] >= 0:
            return ids.show(ids.codes[row])
        file = files.codes[row]
        return f"{files.show(file)} " * (len(paths) > 1) + f"row {row - starts[file] + 1}"

    def column(name: str) -> Column | None:
        return columns.get(name) or next((found for key, found in columns.items() if fold(key) == fold(name)), None)

    def values(name: str) -> list[Any]:
        found = column(name)
        shown = [*map(found.show, range(len(found.levels))), None] if found else []
        return [shown[code] for code in found.codes.tolist()] if found else []

    return Data(
        size=len(files.codes),
        inputs=inputs,
        column=column,
        values=values,
        row_id=row_id,
        label=label,
        groups=groups,
        group=group,
        split=split,
        time=time,
        source=paths[0],
    )


def _column_names(tables: Sequence[Table]) -> list[str]:
    names = list(tables[0].columns)
    for table in tables[1:]:
        known = set(map(fold, names))
        if not known & set(map(fold, table.columns)):
            raise InputError(f"{table.path}: shares no column with {tables[0].path}. Audit them one at a time.")
        names += [name for name in table.columns if fold(name) not in known]
    # Spreadsheets save blank columns beside a table.
    blank = {
        name
        for name in names
        if name.startswith("unnamed ") and not any(any(table.text(name)) for table in tables if name in table)
    }
    return [name for name in names if name not in blank]


def _check_time(column: Column | None, tables: Sequence[Table], name: str) -> None:
    """The order of rows in time must not rest on a guess: the strict reader names the cell in doubt."""
    if column is None or column.kind == "text" or column.doubt:
        for table in tables:
            table.dates(name)


def _file_column(paths: Sequence[Path], sizes: Sequence[int], name: str) -> Column:
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    levels = stems if len(set(stems)) == len(stems) else [path.as_posix() for path in paths]
    return Column(name, "text", np.array(levels, object), np.repeat(np.arange(len(paths), dtype=np.int32), sizes))


def _groups(codes: Array, files: Array | int) -> Array:
    """Files that stand for labels each number their own groups. A row without a group is a group of its own."""
    keys = np.where(codes < 0, -1 - np.arange(len(codes)), codes + np.int64(len(codes)) * files)
    return np.unique(keys, return_inverse=True)[1]


def _blocks(columns: Sequence[Column], label: Column | None, size: int) -> tuple[str | None, Array]:
    """Without a group column: runs of adjacent rows under one label that three or more columns mark out alike."""
    marking = defaultdict(list)
    label_changes = np.diff(label.codes) != 0 if label else np.ones(size - 1, bool)
    for column in columns:
        changes = np.diff(column.codes) != 0
        if label_changes.sum() < changes.sum() < size / 2 and changes[label_changes].all():
            marking[changes.tobytes()].append(column.name)
    agreed = [np.frombuffer(changes, bool) for changes, names in marking.items() if len(names) >= 3]
    if not agreed:
        return None, np.arange(size)
    finest = max(agreed, key=np.count_nonzero)
    shared = some(marking[finest.tobytes()], 3)
    log.info("Adjacent rows repeat %s, so their %s blocks count as the groups (see --group).", shared, finest.sum() + 1)
    return "blocks of adjacent rows", np.append(0, finest.cumsum())


def _split_column(columns: Sequence[Column]) -> str | None:
    """The first column that holds nothing but names such as train and test."""
    few = (column for column in columns if column.kind == "text" and 1 < len(column.levels) <= 4)
    roles = {column.name: {split_role(str(level)) for level in column.levels} for column in few}
    return next((name for name, found in roles.items() if "train" in found and len(found) > 1 and all(found)), None)


def _id_column(columns: Sequence[Column]) -> Column | None:
    unique = (column for column in columns if len(column.levels) == len(column.codes))
    return next((column for column in unique if fold(column.name).endswith("id")), None)
