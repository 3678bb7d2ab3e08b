"""Your own questions, from a spreadsheet."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from ai4fire.scoring.answers import final_line
from ai4fire.scoring.values import letters_for, number, probability
from ai4fire.task import Audit, Comparator, Inputs, ItemSet, Options, Prompt, Source, Task

from . import metrics
from .matching import option_or_text
from .sample import SAMPLE

MATCHED_NOT_JUDGED = "Free text is matched, not judged: a right answer in other words counts as wrong."


class CustomOptions(Options):
    answer_type: Literal["text", "number", "probability"] = Field(
        "text", description="`number` scores forecasts by their error; `probability`, chances of a yes-or-no answer."
    )


def build(source: Path, options: CustomOptions) -> ItemSet:
    from .items import read_questions

    return read_questions(source, options.answer_type)


def tailor(task: Task, shared: Inputs) -> Task:
    """The file decides the arms, the kind of answer and the metrics."""
    task = replace(task, arms={name: arm for name, arm in task.arms.items() if name == "bare" or shared["grounded"]})
    if shared["answer_type"] == "text":
        return replace(task, cautions=[MATCHED_NOT_JUDGED] * shared["free_text"])
    read, measures = (number(), metrics.NUMBER) if shared["answer_type"] == "number" else (probability, metrics.CHANCE)
    return replace(task, answer=final_line(read), metrics=measures, fallback=lambda inputs: inputs["constant"])


def _letters(inputs: Inputs) -> Inputs:
    return {"letters": letters_for(inputs["options"])}


task = Task(
    name="custom",
    question="Your own questions",
    source=Source(
        "Your CSV, JSONL or xlsx file",
        how="Name a file with the columns question and answer as `source`; `ai4fire init` writes an example.",
        self_contained=False,
    ),
    options=CustomOptions,
    build=build,
    arms={
        "bare": Prompt("bare.jinja", adds=_letters, about="the question alone"),
        "grounded": Prompt("grounded.jinja", adds=_letters, about="adds the row's `grounding`"),
    },
    answer=final_line(option_or_text),
    metrics=metrics.TEXT,
    comparators=[
        Comparator(
            "best_constant",
            lambda inputs, constant: [constant(each) for each in inputs],
            about="the one answer that scores best on this file, chosen with hindsight",
        )
    ],
    cluster_unit="cluster",
    audits=[Audit("choices", {"options": "options", "question": "question"})],
    sample=SAMPLE,
    tailor=tailor,
)
