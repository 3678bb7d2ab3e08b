"""What the speed benchmarks share: timing a whole process, the mock server, generated prompts, and targets."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
AI4FIRE = Path(sys.executable).with_name("ai4fire")
AT_ONCE = 64
WORDS = ["ember", "canyon", "dozer", "engine", "flank", "perimeter", "brush", "smoke", "wind", "line", "dew", "fuel"]
# Every client is kept from looking anything up on the web.
OFFLINE = {
    **dict.fromkeys(("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "DO_NOT_TRACK"), "1"),
    **dict.fromkeys(("OPENAI_API_KEY", "MOCK_API_KEY"), "mock"),
    "AI4FIRE_MIRROR": "unset://mirror",
}
missed = []


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    megabytes: float


def measure(folder, *command, codes=(0,), **environment):
    """One process from start to exit. Needs Linux or macOS."""
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), **OFFLINE, **environment}
    with tempfile.TemporaryFile() as log:
        started = time.monotonic()
        child = subprocess.Popen(list(map(str, command)), cwd=folder, env=env, stdout=subprocess.DEVNULL, stderr=log)
        _, status, used = os.wait4(child.pid, 0)
        wall, child.returncode = time.monotonic() - started, os.waitstatus_to_exitcode(status)
        if child.returncode not in codes:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read().decode()[-2000:]}")
    return Cost(wall, used.ru_utime + used.ru_stime, used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def middle(trial, times=3):
    """The trial with the median wall time."""
    return sorted(trial() for _ in range(times))[times // 2]


class Mock(NamedTuple):
    url: str

    def counters(self):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.url) as reply:
            return json.load(reply)


@contextmanager
def mock(latency_s=0):
    with subprocess.Popen([sys.executable, HERE / "mock_server.py", str(latency_s)], stdout=subprocess.PIPE) as server:
        try:
            yield Mock(f"http://127.0.0.1:{int(server.stdout.readline())}/v1")
        finally:
            server.kill()


def questions(folder, count, grounded=False):
    """Distinct generated prompts of 1.5 KB."""
    path, generator = Path(folder, f"questions-{count}{'-grounded' * grounded}.jsonl"), random.Random(count)
    if not path.exists():
        with path.open("w") as file:
            for number in range(count):
                text = f"Generated report {number}: {' '.join(generator.choices(WORDS, k=320))}"[:1500]
                row = {"id": number + 1, "question": text, "answer": "yes" if number % 3 else "no"}
                print(json.dumps(row | ({"grounding": text[::-1][:200]} if grounded else {})), file=file)
    return path


def check(work, figures, value, *, at_least=None, at_most=None):
    met = value >= at_least if at_most is None else value <= at_most
    missed.extend([] if met else [work])
    target = f"at least {at_least}" if at_most is None else f"at most {at_most}"
    print(
        f"| {work} | {figures} | {value:,.{0 if value >= 100 else 2}f} | {target} | {'met' if met else 'MISSED'} |",
        flush=True,
    )


def run(main):
    """Call `main` with a scratch folder, and exit 1 if it missed a target."""
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
    sys.exit(bool(missed))
