"""Asking, storing and scoring prompts, beside the peers."""

import json
import statistics
import sys
from uuid import uuid4

import peers
from rig import AI4FIRE, AT_ONCE, check, measure, middle, mock, questions, run

# `run` up to the point where every reply is stored, and no further.
ASK_ONLY = "import sys; from ai4fire.api.running import ask, resolve; ask(*resolve(*sys.argv[1:]))"
# The same, noting the CPU time from the first request to the last commit.
TIMED_SENDING = """
import pathlib, sys, time
from ai4fire.api import running

def timed(*arguments, send=running.run_sweep):
    started, interrupted = time.process_time(), send(*arguments)
    pathlib.Path("sending.txt").write_text(str(time.process_time() - started))
    return interrupted

running.run_sweep = timed
running.ask(*running.resolve(*sys.argv[1:]))
"""


def manifest(folder, server, source, models=1, litellm=False):
    model = {"model": "m", "endpoint": server.url}
    if litellm:
        model = {"model": "openai/gpt-4o", "params": {"api_base": server.url}}
    listed = [model | {"name": f"m{n}", "concurrency": AT_ONCE if models == 1 else 8} for n in range(models)]
    path = folder / f"{uuid4().hex}.yaml"
    path.write_text(json.dumps({"models": listed, "tasks": [{"task": "custom", "source": source.name}]}))
    return path


def ours(folder, server, count, *, whole=True, litellm=False):
    path = manifest(folder, server, questions(folder, count), litellm=litellm)
    command = (AI4FIRE, "run", path, "--out") if whole else (sys.executable, "-c", ASK_ONLY, path)
    return measure(folder, *command, path.stem)


def sending_ms(folder, server, count):
    path = manifest(folder, server, questions(folder, count))
    measure(folder, sys.executable, "-c", TIMED_SENDING, path, path.stem)
    return 1000 * float((folder / "sending.txt").read_text()) / count


def asked(client, folder, server, count, **options):
    """A client that skipped prompts would look fast."""
    server.counters()
    cost = client(folder, server, count, **options)
    assert server.counters()["requests"] == count
    return cost


def per_request_ms(many, one, count):
    return 1000 * (many.cpu_s - one.cpu_s) / (count - 1)


def main(folder):
    with mock() as server:

        def cost(client, count, times=3, **options):
            return middle(lambda: asked(client, folder, server, count, **options), times)

        whole, lm_eval, inspect = cost(ours, 3_000), cost(peers.lm_eval, 3_000), cost(peers.inspect_eval, 3_000, 1)
        for name, theirs, target in (("lm-evaluation-harness", lm_eval, 4), ("Inspect AI", inspect, 20)):
            figures = f"{whole.wall_s:.2f} s against {theirs.wall_s:.1f} s"
            check(
                f"3,000 prompts, whole process: times faster than {name}",
                figures,
                theirs.wall_s / whole.wall_s,
                at_least=target,
            )

        def each_ms(client, count, times=3, **options):
            return per_request_ms(cost(client, count, times, **options), cost(client, 1, **options), count)

        bare = each_ms(peers.bare_aiohttp, 30_000)
        for work, spent in (
            (
                "to render, ask and store durably",
                statistics.median(sending_ms(folder, server, 30_000) for _ in range(3)),
            ),
            ("if reading, auditing and storing the items count too", each_ms(ours, 30_000, whole=False)),
        ):
            figures = f"{spent:.2f} ms against {bare:.2f} ms"
            check(f"30,000 prompts, CPU per request {work}: times bare aiohttp's", figures, spent / bare, at_most=2)
        large = cost(ours, 30_000, 1)
        check(
            "30,000 prompts, whole process with the report: MB", f"{large.wall_s:.1f} s", large.megabytes, at_most=300
        )

        hosted, plain = each_ms(ours, 3_000, litellm=True), each_ms(peers.plain_litellm, 3_000)
        theirs = per_request_ms(inspect, cost(peers.inspect_eval, 1), 3_000)
        figures = f"{hosted:.1f} ms against {theirs:.1f} ms; litellm alone takes {plain:.1f} ms"
        check("Through litellm, CPU per request: times less than Inspect AI", figures, theirs / hosted, at_least=4)

        sweep = manifest(folder, server, questions(folder, 1_100, grounded=True), models=35)
        first = measure(folder, sys.executable, "-c", ASK_ONLY, sweep, "sweep")
        assert server.counters()["requests"] == 77_000
        resumed = middle(lambda: measure(folder, sys.executable, "-c", ASK_ONLY, sweep, "sweep"))
        assert server.counters()["requests"] == 0
        work = "Resuming a finished run of 77,000 replies, before scoring: s"
        check(work, f"asking them took {first.wall_s:.0f} s", resumed.wall_s, at_most=5)

    with mock(latency_s=0.2) as server:
        for count in (3_000, 12_000):
            ours(folder, server, count)
            seen, ceiling = server.counters(), AT_ONCE / 0.2
            rate = seen["requests"] / (seen["last"] - seen["first"])
            work = f"{count:,} prompts at 200 ms, 64 at once: % of the ceiling"
            check(work, f"{rate:.0f} of {ceiling:.0f} requests a second", 100 * rate / ceiling, at_least=97)


if __name__ == "__main__":
    run(main)
