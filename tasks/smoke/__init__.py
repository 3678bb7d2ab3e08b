"""Smoke detection: does this frame from a fixed camera show wildfire smoke?"""

from dataclasses import replace

from ai4fire.scoring.answers import json_field
from ai4fire.task import Audit, Inputs, Prompt, Task

from .answers import smoke_or_none
from .comparators import always_clear, always_smoke, frame_difference
from .figures import calls_over_time
from .items import camera_frames, matched_sample, restore_frames
from .metrics import METRICS
from .options import SmokeOptions
from .release import PAPER
from .sample import SAMPLE
from .source import FIGLIB

MATCHED = "To match the gaps, the reference is from about 5 minutes before the plume for smoke and 40 for clear."
LEAKY = "This is the first design, whose time gap and printed clock give the label away in the grounded arm."


def with_design_caution(task: Task, shared: Inputs) -> Task:
    if shared.get("design") == "first":
        return replace(task, flaws=[LEAKY])
    return replace(task, cautions=[*task.cautions, MATCHED])


task = Task(
    name="smoke",
    question="Does this frame from a fixed camera show wildfire smoke?",
    source=FIGLIB,
    options=SmokeOptions,
    build=camera_frames,
    arms={
        "bare": Prompt("frame.jinja", about="the frame alone"),
        "grounded": Prompt(
            "frame.jinja",
            adds=lambda inputs: {"earlier": inputs["reference"]},
            about="adds an earlier frame from the same camera",
        ),
        "other_camera": Prompt(
            "frame.jinja",
            adds=lambda inputs: {"earlier": inputs["other_reference"]},
            about="a control: the grounded prompt, but its earlier frame comes from another camera",
            versus="grounded",
        ),
    },
    answer=json_field("smoke", smoke_or_none),
    metrics=METRICS,
    comparators=[always_clear, always_smoke, frame_difference],
    cluster_unit="fire",
    slices=["minutes_since_plume"],
    cautions=[
        "A frame counts as smoke if it was taken after the first visible plume. Nobody checked each frame.",
        "Time to detection covers only the sequences a system detects: read it with sequences_detected.",
    ],
    figures=[calls_over_time],
    audits=[Audit("time_gap", {"field": "gap_seconds"}), Audit("caption", {"images": ["frame", "reference"]})],
    sample=SAMPLE,
    paper=PAPER,
    limit=matched_sample,
    tailor=with_design_caution,
    restore=restore_frames,
)
