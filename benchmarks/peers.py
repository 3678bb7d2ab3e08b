"""The peers, each in an environment of its own, asked the same prompts as we are."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

from rig import AT_ONCE, HERE, measure, questions

PACKAGES = {"lmeval": ["lm-eval[api]"], "inspect": ["inspect-ai", "openai"]}
LM_EVAL_TASK = """
task: generated
output_type: generate_until
dataset_path: json
dataset_kwargs: {data_files: {test: "FILE"}}
test_split: test
doc_to_text: question
doc_to_target: answer
generation_kwargs: {until: ["<stop>"], temperature: 0.0, max_gen_toks: 64}
metric_list: [{metric: exact_match, aggregation: mean, higher_is_better: true}]
"""
INSPECT_TASK = """
from inspect_ai import Task, dataset, scorer, task

@task
def generated():
    return Task(dataset.json_dataset("FILE", dataset.FieldSpec("question", "answer")), scorer=scorer.match())
"""
BARE_CLIENT = f"""
import asyncio, json, sys, aiohttp

async def main(url, file):
    prompts = (json.loads(line)["question"] for line in open(file))
    async def work(session):
        for prompt in prompts:
            body = dict(model="m", temperature=0, max_tokens=64, messages=[dict(role="user", content=prompt)])
            async with session.post(url + "/chat/completions", json=body) as reply:
                assert (await reply.json())["choices"]
    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(work(session) for _ in range({AT_ONCE})))

asyncio.run(main(*sys.argv[1:]))
"""
LITELLM_CLIENT = f"""
import asyncio, json, sys, litellm

async def main(url, file):
    prompts = (json.loads(line)["question"] for line in open(file))
    async def work():
        for prompt in prompts:
            messages = [dict(role="user", content=prompt)]
            await litellm.acompletion("openai/gpt-4o", messages, api_base=url, temperature=0, max_tokens=64)
    await asyncio.gather(*(work() for _ in range({AT_ONCE})))

asyncio.run(main(*sys.argv[1:]))
"""


def program(peer, name):
    """Installs the peer on first use, under AI4FIRE_PEERS or benchmarks/.peers."""
    home = Path(os.environ.get("AI4FIRE_PEERS", HERE / ".peers"), f"v_{peer}").resolve()
    if not (home / "bin" / name).exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "-q", *PACKAGES[peer]], check=True)
    return home / "bin" / name


def bare_aiohttp(folder, server, count):
    return measure(folder, sys.executable, "-c", BARE_CLIENT, server.url, questions(folder, count))


def plain_litellm(folder, server, count):
    offline = dict.fromkeys(("LITELLM_OFFLINE_MODE", "LITELLM_LOCAL_MODEL_COST_MAP"), "True")
    return measure(folder, sys.executable, "-c", LITELLM_CLIENT, server.url, questions(folder, count), **offline)


def lm_eval(folder, server, count):
    (task := folder / "generated.yaml").write_text(LM_EVAL_TASK.replace("FILE", str(questions(folder, count))))
    model = f"model=m,base_url={server.url}/chat/completions,num_concurrent={AT_ONCE}"
    asking = ["--model", "local-chat-completions", "--model_args", model, "--apply_chat_template", "--tasks", task]
    return measure(folder, program("lmeval", "lm_eval"), *asking, "--log_samples", "--output_path", uuid4().hex)


def inspect_eval(folder, server, count):
    (folder / "generated.py").write_text(INSPECT_TASK.replace("FILE", str(questions(folder, count))))
    asking = ["eval", "generated.py", "--model", "openai-api/mock/m", "--max-connections", AT_ONCE, "--temperature", 0]
    storing = ["--display", "none", "--log-dir", f"inspect-{count}"]
    return measure(folder, program("inspect", "inspect"), *asking, *storing, MOCK_BASE_URL=server.url)


def inspect_score(folder, server, count):
    if not (logs := folder / f"inspect-{count}").exists():
        inspect_eval(folder, server, count)
    log = shutil.copy(next(logs.glob("*.eval")), folder / "rescored.eval")
    options = ["--scorer", "includes", "--action", "overwrite", "--overwrite", "--display", "none"]
    return measure(folder, program("inspect", "inspect"), "score", log, *options, MOCK_BASE_URL=server.url)
