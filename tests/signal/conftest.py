import pandas as pd
import pytest

from ai4fire.api.signal import write_examples


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    write_examples(folder)
    return folder


@pytest.fixture
def panel(examples):
    return pd.read_csv(examples / "panel.csv")


@pytest.fixture
def save(tmp_path):
    def write(frame, name="table.csv", **options):
        frame.to_csv(tmp_path / name, index=False, **options)
        return tmp_path / name

    return write
