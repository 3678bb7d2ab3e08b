"""An imported release against what it says of itself: its manifest's hashes, and the scores that it published."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ai4fire.auditing.contract import Check, Data, Finding, Plot
from ai4fire.errors import InputError, some

if TYPE_CHECKING:
    from ai4fire.store.reader import Run

Entry = Mapping[str, Any]
FEWEST_DECIMALS = 3  # 0.5 is not taken to mean anything from 0.45 to 0.55


def find(data: Data) -> Iterator[Finding]:
    if not (run := data.run):
        return
    releases = {name: record.source["release"] for name, record in run.tasks().items() if "release" in record.source}
    for folder in dict.fromkeys(release["folder"] for release in releases.values()):
        imported = [file for release in releases.values() if release["folder"] == folder for file in release["files"]]
        yield from _files(Path(folder), imported)
    for name, release in releases.items():
        if release["published"]:
            yield _scores(run, name, release["published"])


def _hashes(path: Path) -> set[str]:
    """With either line ending, since git may have changed them."""
    if not path.is_file():
        return set()
    unix = (content := path.read_bytes()).replace(b"\r\n", b"\n")
    return {hashlib.sha256(form).hexdigest() for form in (content, unix, unix.replace(b"\n", b"\r\n"))}


def _manifest(folder: Path) -> dict[str, str | None]:
    """The hash of every file that any section lists, imported or not."""
    from ai4fire.exchange.release.published import MANIFEST

    entries: list[Entry] = []
    try:
        json.loads(
            (folder / MANIFEST).read_bytes() if (folder / MANIFEST).is_file() else "{}", object_hook=entries.append
        )
    except ValueError, RecursionError:
        raise InputError(f"{folder / MANIFEST}: is no longer valid JSON. Restore it, or move it away.") from None
    return {str(entry["path"]).replace("\\", "/"): entry.get("sha256") for entry in entries if "path" in entry}


def _files(folder: Path, imported: Sequence[Entry]) -> Iterator[Finding]:
    listed = _manifest(folder) | {file["path"]: file["manifest_sha256"] for file in imported}
    inside = (name for name in listed if (folder / name).resolve().is_relative_to(folder))
    now = {name: _hashes(folder / name) for name in inside}
    # What the run holds is the file as it was imported.
    changed = [file["path"] for file in imported if now.get(file["path"]) and file["sha256"] not in now[file["path"]]]
    as_read = now | {
        file["path"]: {file["sha256"]} for file in imported if file["sha256"] not in now.get(file["path"], ())
    }
    stated = {name: expected for name, expected in listed.items() if expected}
    absent = [name for name in stated if not as_read.get(name)]
    wrong = {name for name, expected in stated.items() if as_read.get(name) and expected not in as_read[name]}
    wrong |= {file["path"] for file in imported if file["manifest_rows"] not in (None, file["rows"])}
    unlisted = [name for name in listed if name not in stated]
    counts = {"listed": len(stated), "differ": len(wrong), "absent": len(absent), "unlisted": len(unlisted)}
    if wrong:
        message = f"{len(wrong):,} files differ from the release's manifest in hash or rows: {some(sorted(wrong), 2)}."
        advice = "Take a fresh copy of the release and import it again. If they still differ, tell its authors."
        yield Finding("hazard", None, message, advice, counts, ids=sorted(wrong), detail="manifest")
    if changed:
        message = f"{len(changed):,} files have changed since they were imported: {some(changed, 2)}."
        yield Finding("warning", None, message, "Import them into a new run.", counts, ids=changed, detail="changed")
    message = f"{len(stated.keys() - wrong - set(absent)):,} of the {len(stated):,} files in the manifest match it."
    message = message if stated else "No manifest gives hashes for the release's files."
    message += f" {len(absent):,} are absent." * bool(absent)
    message += f" It does not list {len(unlisted):,} imported files." * bool(stated and unlisted)
    message += "" if folder.is_dir() else " The release's folder is gone, so hashes are those taken on import."
    yield Finding("note", None, message, "Nothing.", counts, ids=[*absent, *unlisted], detail="files")


def _agrees(published: float, value: float | None) -> bool:
    decimals = len(f"{published:.12f}".rstrip("0").partition(".")[2])
    return value is not None and abs(value - published) <= 0.5 * 10 ** -max(decimals, FEWEST_DECIMALS) + 1e-9


def _scores(run: Run, task: str, published: Sequence[Entry]) -> Finding:
    from ai4fire.scoring.rows import score_rows
    from ai4fire.scoring.sheet import Rules, load_sheet

    metrics = list(dict.fromkeys(entry["metric"] for entry in published))
    rows = score_rows(load_sheet(run, task, Rules("paper", metrics=metrics)))
    ours = {(row["system"], row["arm"], row["metric"]): row["value"] for row in rows if not row["versus_system"]}
    paired = [{**entry, "rescored": ours.get((entry["system"], entry["arm"], entry["metric"]))} for entry in published]
    differences = [entry for entry in paired if not _agrees(entry["value"], entry["rescored"])]
    evidence = {"count": len(differences), "of": len(published), "differences": differences}
    if not differences:
        message = f"All {len(published):,} published scores of {task} follow from the released replies."
        return Finding("note", task, message, "Nothing.", evidence, detail="scores")
    names = [f"{entry['system']}:{entry['arm'] or ''}:{entry['metric']}" for entry in differences]
    examples = (
        f"{name} is published as {entry['value']:.6g} and rescores as "
        + ("nothing" if entry["rescored"] is None else f"{entry['rescored']:.6g}")
        for name, entry in zip(names, differences, strict=True)
    )
    return Finding(
        "warning",
        task,
        f"{len(differences):,} of {len(published):,} published scores of {task} do not follow from the released "
        f"replies under the paper's rules: {some(examples, 2)}.",
        "Quote the rescored values: a file of scores can be older than the replies beside it.",
        evidence,
        ids=names,
        detail="scores",
        plot=partial(_side_by_side, names[:12], differences[:12]),
    )


def _side_by_side(names: Sequence[str], differences: Sequence[Entry]) -> Plot:
    fields = {"published": "value", "rescored": "rescored"}
    return Plot(
        {name: [each[key] or 0 for each in differences] for name, key in fields.items()}, "", "score", ticks=names
    )


check = Check(find, always=["run"])
