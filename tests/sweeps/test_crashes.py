"""Whatever ends a run, the replies received are kept and the same command finishes it."""

import asyncio
import json
import os
import random
import signal
import threading
import time
from collections import Counter

import pytest

from ai4fire.store.reader import Run
from support.bench import PRICE, Bench, direct, knows, wait_for
from support.server import DROP, Error, prompt_of, serve

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


class Gate:
    """Answers `first` requests, and holds the rest in flight until it is opened."""

    def __init__(self, first):
        self.left, self.opened = first, threading.Event()

    async def __call__(self, body):
        self.left -= 1
        held = self.left < 0
        while held and not self.opened.is_set():
            await asyncio.sleep(0.005)
        return knows(body)


def read_until(child, words):
    assert any(words in line for line in child.stderr)


def test_a_stormy_sweep_ends_as_a_calm_one(bench, cli, tmp_path_factory):
    chance, concurrency, wait = random.Random(0), 64, 0.2
    paid, not_before, early, faults = Counter(), {}, [], Counter()

    async def stormy(body):
        prompt, luck = prompt_of(body), chance.random()
        early.extend([prompt] * (time.monotonic() < not_before.pop(prompt, 0)))
        await asyncio.sleep(0.002)
        fault = 429 if luck < 0.2 else 500 if luck < 0.25 else "dropped" if luck < 0.27 else None
        faults[fault] += 1
        if fault == 429:
            not_before[prompt] = time.monotonic() + wait
            return Error(429, headers={"Retry-After": str(wait)})
        if fault == 500:
            return Error(500)
        paid[prompt] += 1
        return DROP if fault else knows(body)

    bench.questions(1000)
    with serve(stormy) as server:
        manifest = bench.manifest(direct(server, concurrency=concurrency))
        for replies in (600, 1300):
            child = bench.start(manifest)
            wait_for(lambda replies=replies: faults[None] >= replies)
            child.kill()
            child.wait()
            time.sleep(wait)  # a refusal in flight at the kill reached no one
            assert "Incomplete" in bench.score().out
            assert len(bench.replies()) >= replies - 2 * concurrency
        out, err = bench.start(manifest).communicate()
    assert bench.children[-1].returncode == 0, err
    assert len(paid) == len(bench.replies()) == 2000
    assert faults[429] > 400 and faults[500] > 80 and faults["dropped"] > 20 and not early
    assert paid.total() - 2000 - faults["dropped"] <= 2 * concurrency

    calm = Bench(tmp_path_factory.mktemp("calm"), cli)
    calm.questions(1000)
    with serve(knows) as server:
        assert json.loads(out) == calm.run(direct(server)).json


def test_a_kill_costs_exactly_the_requests_in_flight_and_the_budget_counts_them(bench):
    gate = Gate(5)
    with serve(gate) as server:
        model = direct(server, concurrency=3, price=PRICE, params={"max_tokens": 10})
        child = bench.start(bench.manifest(model, budget_usd=100))
        wait_for(lambda: len(server.requests) == 8)
        child.kill()
        child.wait()
        gate.opened.set()
        assert len(bench.replies()) == 5
        assert "budget" in bench.run(model, budget_usd=12 * 0.12, code=1).err
        assert len(server.requests) <= 12
        bench.run(model, budget_usd=100)
    assert len(server.requests) == 12 + 3


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_waits_for_the_replies_in_flight(bench, name):
    bench.questions(20)
    gate = Gate(6)
    with serve(gate) as server:
        child = bench.start(bench.manifest(direct(server, concurrency=4)))
        wait_for(lambda: len(server.requests) == 10)
        child.send_signal(getattr(signal, name))
        read_until(child, "Stopping once")
        gate.opened.set()
        _, err = child.communicate()
        assert child.returncode == 1 and "the same command resumes" in err and "Traceback" not in err
        assert len(server.requests) == len(bench.replies()) == 10
        assert set(Counter(each.item_id for each in bench.attempts() if not each.error).values()) == {2}  # paired
        assert "m stopped: it was interrupted" in bench.score().out
        bench.run(direct(server))
    assert len(server.requests) == 40
    assert "stopped" not in bench.score().out


@posix
def test_a_second_signal_gives_up_the_replies_in_flight(bench):
    with serve(Gate(4)) as server:
        child = bench.start(bench.manifest(direct(server, concurrency=4)))
        wait_for(lambda: len(server.requests) == 8)
        child.send_signal(signal.SIGINT)
        read_until(child, "Stopping once")
        child.send_signal(signal.SIGINT)
        _, err = child.communicate()
    assert child.returncode == 1 and "Traceback" not in err and "Unclosed" not in err
    assert len(bench.replies()) == 4


@posix
def test_a_full_disk_loses_no_reply(bench):
    bench.questions(100)
    with serve(lambda body: "Thinking aloud. " * 600 + f"\n{knows(body)}") as server:
        child = bench.start(bench.manifest(direct(server, concurrency=8)), ulimit="-f 2048")
        _, err = child.communicate()
        assert child.returncode == 1 and "Free some disk space" in err and "Traceback" not in err
        assert len(bench.replies()) < len(server.requests) < 200
        bench.run(direct(server))
    assert len(server.requests) == len(bench.replies()) == 200
    assert not {"unsaved.jsonl", ".reserve"} & {file.name for file in bench.out.iterdir()}


@posix
def test_concurrency_is_not_held_to_a_low_limit_on_open_files(bench):
    bench.questions(40)
    gate = Gate(1)
    with serve(gate) as server:
        child = bench.start(bench.manifest(direct(server, concurrency=64, retries=0)), ulimit="-S -n 40")
        wait_for(lambda: server.active == 64 or child.poll() is not None, seconds=30)
        gate.opened.set()
        child.communicate()
    assert child.returncode == 0


def test_two_processes_on_one_run_pay_once(bench):
    gate = Gate(3)
    with serve(gate) as server:
        manifest = bench.manifest(direct(server))
        first = bench.start(manifest)
        wait_for(lambda: len(server.requests) == 12)
        second = bench.start(manifest)
        read_until(second, "Another process")
        gate.opened.set()
        assert first.communicate()[0] == second.communicate()[0]
    assert (first.returncode, second.returncode, len(server.requests)) == (0, 0, 12)


def test_a_wait_outlives_a_kill(bench):
    times = []

    def busy_once(body):
        times.append(time.time())
        return Error(429, headers={"Retry-After": "3"}) if len(times) == 1 else knows(body)

    def wait_is_stored():
        with Run(bench.out) as run:
            return "not_before" in run.systems("custom")["m"].learned

    with serve(busy_once) as server:
        child = bench.start(bench.manifest(direct(server)))
        wait_for(lambda: times and wait_is_stored())
        child.kill()
        child.wait()
        bench.run(direct(server))
    assert len(times) == 13 and times[1] - times[0] >= 3
