"""What remains for one model: the manifest's questions, less what the run already holds."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ai4fire.errors import InputError
from ai4fire.models.failures import adaptations
from ai4fire.models.prices import listing
from ai4fire.models.settings import Model, output_cap
from ai4fire.running.questions import Question
from ai4fire.store.reader import Run
from ai4fire.store.schema import NOT_ASKED, Attempt, System
from ai4fire.store.writer import RunWriter

log = logging.getLogger("ai4fire")
LEARNED = ("params", "unsent", "vision", "tools", "not_before")  # of the model, whatever the task


class Job(NamedTuple):
    question: Question
    repeat: int
    failed_before: bool = False
    cap: int | None = None  # the higher output cap under which a truncated reply is asked again


class Retry(NamedTuple):
    """Ask truncated replies again under a higher cap."""

    cap: int
    truncated: Callable[[Question, Attempt], bool]


@dataclass
class Agenda:
    model: Model
    retry: Retry | None = None
    learned: dict[str, Any] = field(default_factory=dict)  # from its refusals and first replies
    systems: dict[str, System] = field(default_factory=dict)  # by task
    jobs: list[Job] = field(default_factory=list)
    skipped: list[Question] = field(default_factory=list)
    outdated: list[Attempt] = field(default_factory=list)
    tool_tasks: set[str] = field(default_factory=set)
    done: int = 0
    problems: dict[str, list[str]] = field(default_factory=dict)  # by task, why the last try left it unfinished

    def attempt(self, job: Job, **outcome: Any) -> Attempt:
        question = job.question
        where = (question.script.label, self.model.system, question.arm, question.item.id, job.repeat)
        return Attempt(*where, prompt=self.fingerprint(question), **outcome)

    def fingerprint(self, question: Question) -> str:
        return f"{question.fingerprint}:text" if question.tools and not self.native_tools else question.fingerprint

    @property
    def native_tools(self) -> bool:
        listed = listing(self.model)
        usual = self.learned.get("tools", not listed or listed.get("supports_function_calling", False))
        return self.model.tools == "native" if self.model.tools else bool(usual)

    def cannot(self, question: Question) -> str | None:
        """Why the model is not asked this, if it is not."""
        if question.tools and self.model.tools == "none":
            return "it is set to `tools: none`"
        if not question.images or self.model.vision:
            return None
        if self.model.vision is False:
            return "it takes no images (`vision: false`)"
        if "vision" in self.learned:
            return f"it takes no images: {self.learned['vision']}. Set `vision: true` to try again"
        if listing(self.model) and not listing(self.model).get("supports_vision"):
            return "it takes no images, by litellm's list. Set `vision: true` if it does"
        return None

    def again(self, job: Job, attempt: Attempt) -> Job | None:
        """The job under the higher cap, if the attempt is truncated and has not had that cap."""
        retry = self.retry
        wanted = retry and attempt.cut_off and (attempt.facts or {}).get("raised_cap", 0) < retry.cap
        return job._replace(cap=retry.cap) if retry and wanted and retry.truncated(job.question, attempt) else None

    def store(self, run: RunWriter) -> None:
        """Mark all that is to be asked, so that a run stopped at any point is known to be incomplete."""
        if replaced := sum(not attempt.error for attempt in self.outdated):
            what = "answers to another prompt or other settings leave the scores; going back restores them at no cost"
            log.warning("%s: %s %s.", self.model.system, f"{replaced:,}", what)
        run.drop_attempts(self.outdated)
        run.put_attempts(self.attempt(job, error=NOT_ASKED) for job in self.jobs if not (job.failed_before or job.cap))
        for system in self.systems.values():
            run.put_system(self.described(system))

    def described(self, system: System) -> System:
        """With what has been learned, and the notes that must go with its scores."""
        params = self.model.request_params
        system.learned |= self.learned
        system.notes = adaptations(params, self.learned.get("params", params))
        if unsent := self.learned.get("unsent"):
            system.notes.append(f"ran without {', '.join(unsent)}, which litellm does not send to its provider")
        if system.task in self.tool_tasks and not self.native_tools:
            system.notes.append("was given its tools as text, not as native tool calls")
        skipped: dict[str | None, set[str]] = {}
        for question in self.skipped:
            if question.script.label == system.task:
                skipped.setdefault(self.cannot(question), set()).add(question.arm)
        system.notes += [f"was skipped in {', '.join(sorted(arms))}: {reason}" for reason, arms in skipped.items()]
        for fact, how in (("served", "served by more than one model"), ("addresses", "asked at more than one address")):
            if len(seen := system.learned.get(fact, ())) > 1:
                system.notes.append(f"was {how}: {', '.join(seen)}")
        system.notes += self.problems.get(system.task, ())
        return system


def agenda_for(
    model: Model, questions: Mapping[str, Sequence[Question]], repeats: int, run: Run | None, retry: Retry | None = None
) -> Agenda:
    if retry and retry.cap <= (cap := output_cap(model.request_params) or 0):
        raise InputError(f"--retry-truncated {retry.cap} is no higher than the cap of {model.system}, {cap} tokens.")
    agenda = Agenda(model, retry)
    stored = {label: _stored(agenda, label, run) for label in questions}
    for label, asked in questions.items():
        reasons = [agenda.cannot(question) for question in asked]
        agenda.skipped += [question for question, reason in zip(asked, reasons, strict=True) if reason]
        able = [question for question, reason in zip(asked, reasons, strict=True) if not reason]
        agenda.tool_tasks |= {label for question in able if question.tools}
        before, changed = stored[label], set()
        for repeat in range(repeats):
            for question in able:
                attempt = before.pop((question.arm, question.item.id, repeat), None)
                if attempt and attempt.prompt != agenda.fingerprint(question):
                    changed.add(question.arm)
                    agenda.outdated.append(attempt)
                    attempt = None
                if not attempt or attempt.error:
                    agenda.jobs.append(Job(question, repeat, attempt is not None and attempt.error != NOT_ASKED))
                elif retry and (job := agenda.again(Job(question, repeat), attempt)):
                    agenda.jobs.append(job)
                else:
                    agenda.done += 1
        # What the manifest no longer asks stays, unless it would mix with another wording or was never answered.
        agenda.outdated += [each for each in before.values() if each.arm in changed or each.error]
    agenda.jobs.sort(key=lambda job: job.failed_before)  # so that a hopeless item is not the probe
    return agenda


def drop_false_starts(run: RunWriter, label: str, wanted: Sequence[Model]) -> None:
    """A model that never answered and has left the manifest, such as a misspelt one, leaves the results too."""
    names = {model.system for model in wanted}
    for name, system in run.systems(label).items():
        if system.kind == "model" and name not in names:
            errors = [attempt.error for attempt in run.attempts(label, name, retired=True)]
            if errors and all(errors):
                run.drop_system(label, name)


def _stored(agenda: Agenda, label: str, run: Run | None) -> dict[tuple[str | None, str, int], Attempt]:
    """The model's attempts at a task, if its settings are unchanged."""
    model = agenda.model
    settings = model.model_dump(mode="json", exclude_none=True) | {"params": model.request_params}
    system = System(label, model.system, "simulated" if model.simulated else "model", settings, model.identity)
    agenda.systems[label] = system
    if not run or not (before := run.systems(label).get(model.system)):
        return {}
    if before.kind not in ("model", "simulated"):
        raise InputError(f"{label} already has a {before.kind} system named '{model.system}'. Give the model a `name`.")
    attempts = list(run.attempts(label, model.system, retired=True))
    if before.identity != system.identity:
        agenda.outdated += attempts
        return {}
    system.learned = before.learned
    agenda.learned |= {name: value for name, value in before.learned.items() if name in LEARNED}
    return {(attempt.arm, attempt.item_id, attempt.repeat): attempt for attempt in attempts}
