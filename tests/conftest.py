import contextlib
import gc
import io
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from ai4fire.cli import main

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test touches the user's cache or a live source: a download fails unless the test serves it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AI4FIRE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("AI4FIRE_MIRROR", "unset://mirror")
        yield


@pytest.fixture(autouse=True)
def small_heap():
    """Every run collects garbage once. Spare it the libraries and tests loaded so far: half a second each time."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def real():
    """The folder that holds `data/` and `reference/`: real files that may not be redistributed."""
    folder = os.environ.get("AI4FIRE_TEST_DATA")
    if not folder:
        pytest.skip("set AI4FIRE_TEST_DATA to the folder with the real data/ and reference/ files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def real_model():
    """A manifest entry for a real model behind an OpenAI-compatible server. These tests are opt-in."""
    endpoint, model = os.environ.get("AI4FIRE_TEST_ENDPOINT"), os.environ.get("AI4FIRE_TEST_MODEL")
    if not (endpoint and model):
        pytest.skip("set AI4FIRE_TEST_ENDPOINT and AI4FIRE_TEST_MODEL to test against a real model")
    return {"name": "real", "model": model, "endpoint": endpoint, "concurrency": 1}


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(scope="session")
def cli():
    """Run the command line in this process: `cli("score", run, "--json").json`. `code` is the expected exit code."""

    def call(*arguments, code=0):
        out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
        with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            patch.setattr(sys, "argv", ["ai4fire", *map(str, arguments)])
            with pytest.raises(SystemExit) as stop:
                main()
        outcome = Outcome(stop.value.code or 0, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
        assert code in (None, outcome.code), outcome.out + outcome.err
        return outcome

    return call
