"""How long the report of a generated sweep of the paper's size takes to write and to open."""

import shutil
import time

from playwright.sync_api import sync_playwright
from rescoring import generated
from rig import AI4FIRE, check, measure, run

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]


def seconds_to_use(report, program):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program, args=FLAGS).new_page()
        started = time.perf_counter()
        page.goto(report.as_uri())
        page.click("#listing tbody button")
        page.wait_for_selector("#item pre")
        return time.perf_counter() - started


def main(folder):
    replies, report = generated(folder, 35), folder / "sweep-35/report.html"
    cost = measure(folder, AI4FIRE, "report", report.parent)
    size = f"{report.stat().st_size / 1e6:.0f} MB of HTML"
    check(f"`report` of {replies:,} replies, with scoring and figure files: s", size, cost.wall_s, at_most=30)
    if program := shutil.which("chromium"):
        check("Opening that page and then an item, in Chromium: s", "", seconds_to_use(report, program), at_most=3)
    check("`demo`: s", "", measure(folder, AI4FIRE, "demo").wall_s, at_most=30)


if __name__ == "__main__":
    run(main)
