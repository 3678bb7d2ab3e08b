import os

import pytest

from support.bench import KEY, Bench, direct, through_litellm


@pytest.fixture(autouse=True)
def dummy_keys(monkeypatch):
    for name in list(os.environ):
        if name.endswith("_API_KEY") or name.startswith("AWS_"):
            monkeypatch.delenv(name)
    for name in ("LOOPBACK_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("AWS_REGION_NAME", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture(autouse=True)
def brisk_retries(monkeypatch):
    monkeypatch.setattr("ai4fire.running.sender.FIRST_BACKOFF_S", 0.002)


@pytest.fixture
def bench(tmp_path, cli):
    bench = Bench(tmp_path, cli)
    yield bench
    for child in bench.children:
        child.kill()
        child.communicate()


@pytest.fixture(params=[direct, through_litellm])
def at(request):
    """`at(server)` is a manifest's model, once through each transport."""
    return request.param
