"""Every speed figure in docs/speed.md. Exits 1 if a target is missed.

python benchmarks/speed.py   takes up to half an hour, and installs the peers on first use. Each part also runs alone.
"""

import subprocess
import sys

from rig import HERE

TARGETS = (
    "asking",
    "rescoring",
    "report_speed",
    "danger_speed",
    "sql_speed",
    "audit_speed",
    "signal_speed",
    "maps_speed",
)

print("| Work | Measured | Figure | Target | |\n|---|---|---|---|---|", flush=True)
codes = [subprocess.run([sys.executable, HERE / f"{name}.py"], check=False).returncode for name in TARGETS]
print(flush=True)
codes.append(subprocess.run([sys.executable, HERE / "commands.py"], check=False).returncode)
sys.exit(any(codes))
