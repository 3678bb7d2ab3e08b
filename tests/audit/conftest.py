import pandas as pd
import pytest

import ai4fire


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Accepted findings are kept in the current folder."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def audit(tmp_path):
    """Audit generated columns; the findings come back by key."""

    def call(columns, label=None, **options):
        pd.DataFrame(columns).to_csv(tmp_path / "table.csv", index=False)
        return {row["key"]: row for row in ai4fire.audit(tmp_path / "table.csv", label, **options).to_dict("records")}

    return call
