import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

import ai4fire
from ai4fire.task import Item
from support.reports import quiz, source_of
from support.runs import stored_run, write_csv
from support.server import serve

MARKUP = "</script><script>alert(1)</script><img src=x onerror=alert(2)><!--"


def column(page, table, number):
    return page.locator(table).first.locator(f"tbody td:nth-child({number})").all_inner_texts()


def listed(page, count, **filters):
    for name, label in filters.items():
        page.select_option(f"[name={name}]", label=label)
    expect(page.locator("#found")).to_have_text(f"1 to {min(count, 25)} of {count:,}" if count else "Nothing matches.")
    return page.locator("#listing tbody button").all_inner_texts()


def open_first(page):
    page.locator("#listing tbody button").first.click()
    expect(page.locator("#item")).to_be_visible()
    return page.locator("#item article")


@pytest.fixture(scope="module")
def two_models(tmp_path_factory):
    odd = [{"error": "timed out"}, {"text": "I think", "cut_off": True}, ["ANSWER: oak", "ANSWER: elm"]]
    systems = {
        ("alder", "bare"): range(20),
        ("alder", "grounded"): range(3, 600),
        ("birch", "bare"): [*odd, [{"error": "refused"}, "ANSWER: elm"], *["ANSWER: oak"] * 5, *["ANSWER: elm"] * 591],
        ("rule", None): range(300),
    }
    folder = quiz(tmp_path_factory.mktemp("run"), systems, size=600)
    ai4fire.report(folder)
    return folder


def test_sorting(visit, two_models):
    page, board = visit(two_models), "#task-0 .sortable"
    assert column(page, board, 2) == ["alder", "rule", "alder", "birch"]
    heading = page.locator(f"{board} th", has_text="accuracy").first
    heading.click()
    assert column(page, board, 4) == ["0.009", "0.033", "0.500", "0.995"]
    heading.click()
    assert column(page, board, 4) == ["0.995", "0.500", "0.033", "0.009"]
    expect(heading).to_have_attribute("aria-sort", "descending")
    page.locator(f"{board} th", has_text="system").first.click()
    assert column(page, board, 2) == ["alder", "alder", "birch", "rule"]


def test_filtering_and_paging(visit, two_models):
    page = visit(two_models)
    listed(page, 1202)
    assert listed(page, 3, outcome="right bare, wrong grounded") == ["q00", "q01", "q02"]
    listed(page, 580, outcome="wrong bare, right grounded")
    page.click("#later")
    expect(page.locator("#found")).to_have_text("26 to 50 of 580")
    assert listed(page, 1, outcome="any", system="birch", status="truncated") == ["q01"]
    assert listed(page, 2, status="failed") == ["q00", "q03"]
    listed(page, 0, system="alder")
    listed(page, 300, status="any", system="rule (simple rule)", outcome="wrong")
    page.fill("[name=search]", "QUESTION 599?")
    assert listed(page, 1) == ["q599"]


def test_a_failed_repeat_does_not_shift_the_others(visit, two_models):
    page = visit(two_models)
    page.locator("#task-0 a", has_text="birch").click()
    listed(page, 602)
    assert column(page, "#listing", 4)[2:6] == ["oak (right)", "elm (wrong)", "failed", "elm (wrong)"]
    listed(page, 2, status="failed")
    expect(open_first(page).first).to_contain_text("timed out")
    page.click("#next")
    expect(page.locator("#item article").first).to_contain_text("refused")


def test_markup_stays_text_wherever_it_comes_from(visit, tmp_path):
    rows = [{"id": f"{n}{MARKUP}", "question": MARKUP, "answer": MARKUP, "grounding": f"g{MARKUP}"} for n in range(8)]
    model = {"name": "<img src=x onerror=alert(3)>$x$", "model": "m"}
    task = {"task": "custom", "name": "</title><u>t", "source": str(write_csv(tmp_path / "q.csv", rows))}

    def ask():
        with serve(lambda body: f"{MARKUP}\nANSWER: <b>bold</b>") as server:
            ai4fire.run({"models": [model | {"endpoint": server.url}], "tasks": [task]}, tmp_path)

    with ThreadPoolExecutor() as apart:  # from Playwright's event loop
        apart.submit(ask).result()
    page = visit(tmp_path)
    bare, grounded = open_first(page).all()
    assert bare.locator("pre.assistant").text_content() == f"{MARKUP}\nANSWER: <b>bold</b>"
    assert f"g{MARKUP}" in grounded.text_content() and f"g{MARKUP}" not in bare.text_content()
    assert model["name"] in column(page, "#task-0 .sortable", 2)
    assert page.locator("img[src=x], main script, h2 u").count() == 0
    figure = page.locator("figure img").first
    assert figure.evaluate("image => (image.loading = 'eager') && image.decode().then(() => image.naturalWidth)") > 0


def test_forecasts_are_judged_by_their_error_however_wild(visit, tmp_path):
    items = [Item(f"q{n}", str(n), {"question": "?", "constant": 0}, 10) for n in range(3)]
    said = {"bare": ["12", "12", "9" * 40], "grounded": ["11", "20", "10"]}
    replies = {("m", arm): [f"ANSWER: {value}" for value in values] for arm, values in said.items()}
    ai4fire.report(stored_run(tmp_path, "custom", items, replies, {"answer_type": "number", "grounded": True}))
    page = visit(tmp_path)
    assert listed(page, 2, outcome="grounded closer than bare") == ["q0", "q2"]
    assert listed(page, 1, outcome="grounded further off than bare") == ["q1"]


def test_tool_calls_are_shown_and_wrong_answers_match_the_score(visit, tmp_path):
    scores = ai4fire.run(task="sql", source="sample", model="simulated", limit=24, out=tmp_path)
    accuracy = scores.query("metric == 'accuracy' and arm == 'grounded' and versus_system.isna()").value.item()
    page = visit(tmp_path)
    listed(page, round(24 * accuracy), left="grounded", right="nothing", outcome="right")
    (side,) = open_first(page).all()
    labels = side.locator("small").all_inner_texts()
    assert labels[:4] == ["System prompt", "Prompt", "Tool call", "Tool result"] and labels[-1] == "Raw reply"
    assert "SELECT" in side.text_content()


def test_frames_come_from_the_cache_and_are_embedded_only_where_terms_allow(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("AI4FIRE_CACHE", str(tmp_path / "cache"))
    for task in ("smoke", "aerial"):
        ai4fire.run(task=task, source="sample", model="simulated", limit=4, arms=["bare"], out=tmp_path / task)
        ai4fire.report(tmp_path / task)
    assert 'id="image:' in source_of(tmp_path / "aerial") and 'id="image:' not in source_of(tmp_path / "smoke")

    def shown(task):
        page = visit(tmp_path / task)
        open_first(page)
        page.wait_for_function("() => [...document.querySelectorAll('#item img')].every((each) => each.naturalWidth)")
        return page, [image.get_attribute("src")[:5] for image in page.locator("#item article img").all()]

    assert shown("smoke")[1] == ["file:"]
    shutil.rmtree(tmp_path / "cache")  # as on a colleague's machine
    assert shown("aerial")[1] == ["data:", "data:"]
    page, sources = shown("smoke")
    assert sources == [] and "not in this machine's cache" in page.locator("#item").inner_text()
    assert all("ERR_FILE_NOT_FOUND" in fault for fault in page.faults)
    page.faults.clear()
