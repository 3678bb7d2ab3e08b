"""Every command in the docs runs as written, after `ai4fire init` and `ai4fire demo`, or says why it cannot."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def runnable(page):
    blocks = re.finditer(r"(<!-- not run: [^\n]+ -->\n+)?```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.S)
    return [(block[2], block[3]) for block in blocks if not block[1]]


def run(language, code, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
    result = subprocess.run(command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert result.returncode == 0, f"{code}\n{result.stdout[-2000:]}\n{result.stderr[-2000:]}"
    return result.stdout


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    if not shutil.which("bash"):
        pytest.skip("the docs' commands are written for bash")
    folder = tmp_path_factory.mktemp("newcomer")
    (folder / "demo.txt").write_text(run("sh", "ai4fire init && ai4fire demo", folder), "utf-8")
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)], ids=lambda page: page.stem)
def test_the_commands_run(page, started, tmp_path):
    shutil.copytree(started, tmp_path, dirs_exist_ok=True)
    for language, code in runnable(page):
        run(language, code, tmp_path)


def test_the_demo_shows_every_part_and_labels_it(started):
    parts = (started / "demo.txt").read_text("utf-8").split("\n== ")[1:]
    tasks = {part.partition(":")[0]: part for part in parts}
    for name in ("aerial", "custom", "danger", "risk", "smoke", "sql", "staffing"):
        assert "Generated sample data" in tasks[name] and "Simulated model" in tasks[name]
    assert all(
        (started / "runs/demo" / page).exists() for page in ("report.html", "signal/signal.html", "maps/maps.html")
    )


def test_init_leaves_existing_files_alone(cli, tmp_path):
    (tmp_path / "questions.csv").write_text("mine")
    assert "Kept your" in cli("init", tmp_path).out
    assert (tmp_path / "questions.csv").read_text() == "mine" and (tmp_path / "manifest.yaml").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
