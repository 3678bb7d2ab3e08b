"""Reading generated files of Mesogeos' size, and building the danger task's items from them."""

import sys

from rig import check, measure, run

SAMPLES = {(2006, 2019): 19_504, (2020, 2020): 2_292, (2021, 2022): 4_120}
IMPORTS = "from pathlib import Path; from ai4fire.tasks.danger import sample, task"


def main(folder):
    # In a process of its own: a child's peak memory starts from its parent's.
    (folder / "source").mkdir()
    measure(folder, sys.executable, "-c", f"{IMPORTS}; sample.write(Path('source'), {SAMPLES})")
    cost = measure(folder, sys.executable, "-c", f"{IMPORTS}; task.build(Path('source'), task.options())")
    megabytes = sum(path.stat().st_size for path in (folder / "source").rglob("*.csv")) >> 20
    work = f"`danger`, items from {30 * sum(SAMPLES.values()):,} rows, comparators aside: s"
    check(work, f"files of {megabytes} MB; {cost.cpu_s:.1f} s of CPU", cost.wall_s, at_most=15)
    check("The same: MB", "", cost.megabytes, at_most=1024)


if __name__ == "__main__":
    run(main)
