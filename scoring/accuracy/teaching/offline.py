"""Teaching the offline judge the criteria of a run, as one new version."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from uuid import UUID

from cohorts.models import Cohort
from cohorts.rubric import CriterionSpec
from scoring.accuracy.teaching.encodings import Encoded, encode_results
from scoring.accuracy.teaching.examples import Example, examples_of
from scoring.accuracy.teaching.models import Run
from scoring.accuracy.teaching.versions import adopt, note_taught
from scoring.judge.offline.learner import FEWEST_EACH_WAY, Learner, Marked
from scoring.judge.offline.taught_criteria import learn
from scoring.judge.taught import Learning
from scoring.judge.text import counted
from scoring.models import Result
from scoring.pipeline.judges import sentence_model
from scoring.pipeline.taught.current import encoder, taught_now
from scoring.results.history import digests

TOO_FEW = f"It needs at least {FEWEST_EACH_WAY} calls that show it and {FEWEST_EACH_WAY} that do not."
UNCLEAR = "The words of these calls do not tell their verdicts apart yet. Add more, and name the turn that shows each."
OUTWEIGHED = "Most of the calls that taught it have been deleted, so the judge keeps what it learned from them."


@dataclass(frozen=True)
class Fit:
    """`learning` is None when nothing could be learned, and `note` then says why."""

    criterion: CriterionSpec
    examples: list[Example]
    learning: Learning | None
    note: str = ""


def fit_all(cohort: Cohort, criteria: Sequence[CriterionSpec], going_on: Callable[[], None]) -> list[Fit]:
    """Reads the calls that have verdicts and no other, whatever the cohort's size. Raises ModelUnavailable."""
    examples, fits = examples_of(cohort, criteria), []
    for criterion in criteria:
        own = examples[criterion.key]
        calls = encode_results(cohort, [each.result_id for each in own], going_on=going_on)
        own = [each for each in own if each.result_id in calls and still_holds(each, calls[each.result_id])]
        fits.append(_fit(criterion, own, calls))
    return fits


def still_holds(example: Example, encoded: Encoded) -> bool:
    """A no lapses when the call is sent again with other words in that turn."""
    if not example.denied:
        return True
    return max(example.turns) < len(encoded.call.turns) and digests(encoded.call, example.turns) == [*example.digests]


def _fit(criterion: CriterionSpec, examples: list[Example], calls: dict[UUID, Encoded]) -> Fit:
    if len(examples) < 2 * FEWEST_EACH_WAY:
        return Fit(criterion, examples, None, TOO_FEW)
    marked = {
        Marked(calls[each.result_id].features, each.verdict, each.turns, each.denied): calls[each.result_id].evidence
        for each in examples
    }
    learner = Learner(criterion, list(marked), sentence_model())
    if (learned := learn(learner, marked)) is None:
        return Fit(criterion, examples, None, UNCLEAR if learner.has_enough else TOO_FEW)
    sources = {str(each.result_id): each.digest_under(criterion) for each in examples}
    learning = Learning(learned=learned, encoder=encoder(), held_out=learner.held_out(), sources=sources)
    return Fit(criterion, examples, learning)


def adopt_fits(run: Run, fits: Sequence[Fit]) -> None:
    """Call it under `hold_teaching`. A criterion that was reworded meanwhile is passed over."""
    cohort = run.cohort
    taught, changes = taught_now(cohort.pk), {}
    for fit in fits:
        key, criterion = fit.criterion.key, cohort.rubric.criterion(fit.criterion.key)
        if criterion is None or criterion.wording != fit.criterion.wording:
            continue
        before = taught.of(criterion).learning
        if before and _deleted(before) > len(fit.examples):
            run.notes[key] = OUTWEIGHED
        elif fit.learning is None:
            run.notes[key] = fit.note if fit.examples else ""
            if before:
                taught, changes[key] = taught.changed(criterion, learning=None), "forgot what no verdict bears out now"
        elif before is None or (before.sources, before.learned) != (fit.learning.sources, fit.learning.learned):
            taught = taught.changed(criterion, learning=fit.learning)
            changes[key] = f"learned from {counted(len(fit.examples), 'call')}"
            note_taught(cohort, criterion, fit.examples)
    if changes:
        adopt(cohort=cohort, taught=taught, changes=changes, author=run.author)


def _deleted(learning: Learning) -> int:
    return len(learning.sources) - Result.objects.filter(pk__in=learning.sources).count()
