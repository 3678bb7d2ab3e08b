"""Building a task's items as a user does."""

import shutil

import pandas as pd

import ai4fire


def built_table(task, folder, source, limit=None, **options):
    """A row per item, with a column for each meta field. `attrs["notes"]` holds the build's notes as one text."""
    shutil.rmtree(folder / "items", ignore_errors=True)
    items = ai4fire.build(task, source, folder / "items", options=options, limit=limit)
    table = items.join(pd.DataFrame(list(items.meta)))
    table.attrs = {"notes": " ".join(items.attrs["notes"])}
    return table


def refused(cli, task, folder, source, *more):
    """The message of a build that must fail."""
    return cli("build", task, "--source", source, "--out", folder / "no", *more, code=2).err
