"""Aerial questions: what do a drone's colour and thermal pictures of a burn show?"""

from ai4fire.data.hashing import chance
from ai4fire.data.selecting import clusters_in_turn
from ai4fire.scoring.answers import json_field
from ai4fire.scoring.values import option
from ai4fire.task import Inputs, Prompt, Task

from .audits import AUDITS
from .comparators import hybrid, majority, rules
from .figures import accuracy_by_type, closed_form_against_rest
from .items import frame_questions, restore_frames
from .metrics import METRICS
from .options import AerialOptions
from .release import PAPER
from .sample import SAMPLE
from .source import WILDFIRE_VQA


def shuffled_options(inputs: Inputs) -> Inputs:
    """An order of the item's own, the same for every model, and never the source's."""
    listed = inputs["options"]
    order = sorted(listed, key=lambda name: chance(inputs["rgb"], inputs["question"], name))
    return {"shuffled": order if order != listed else order[::-1]}


task = Task(
    name="aerial",
    question="What do a drone's colour and thermal pictures of a burn show?",
    source=WILDFIRE_VQA,
    options=AerialOptions,
    build=frame_questions,
    arms={
        "bare": Prompt("question.jinja", about="the two pictures and the question"),
        "grounded": Prompt(
            "question.jinja",
            adds=lambda inputs: {"measured": inputs["temperatures"]},
            about="adds seven temperature statistics of the frame",
        ),
        "shuffled": Prompt(
            "question.jinja", adds=shuffled_options, about="bare, with the options in another order", rewording=True
        ),
    },
    answer=json_field("answer", option),
    metrics=METRICS,
    comparators=[majority, rules, hybrid],
    cluster_unit="question type",
    slices=["closed_form", "category", "label_source", "question_type"],
    cautions=[
        "Closed-form labels follow from the numbers that grounded adds, and bare cannot know absolute temperature: "
        "judge grounding by accuracy_rest.",
        "The label source is fixed by the question type, so their effects cannot be told apart.",
    ],
    figures=[closed_form_against_rest, accuracy_by_type],
    audits=AUDITS,
    sample=SAMPLE,
    paper=PAPER,
    limit=clusters_in_turn,
    restore=restore_frames,
)
