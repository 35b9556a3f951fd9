"""What a taught judge costs to run, and what teaching it costs as a cohort grows."""

import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from benchmarks import workload
from benchmarks.figures import Figure, Options, seconds_of
from benchmarks.rig import Rig
from cohorts.calls.transcript import Transcript, read_call
from cohorts.models import Cohort
from qaproject.workspaces.models import Workspace
from scoring.accuracy.teaching.models import Encoding
from scoring.accuracy.teaching.runs import teach, teach_some
from scoring.judge.corrected_findings import FindingKind
from scoring.judge.text import spoken_words
from scoring.pipeline.judges import Case, judge_for, sentence_model
from scoring.pipeline.models import Rescoring
from scoring.pipeline.taught.current import taught_now
from scoring.pipeline.work import evaluate
from scoring.review.sheet.findings import FindingChange, correct_findings
from tests.factories import add_calls, add_cohort, settle

CORRECTIONS, CRITERIA, SCORED, LARGE = 50, 5, 200, 5000


def measure(rig: Rig, options: Options) -> Iterator[Figure]:
    size = max(options.size(LARGE), 10 * CORRECTIONS)
    calls = list(workload.calls(size, source=options.calls))
    words = _telling_words([read_call(call) for call in calls[:CORRECTIONS]])
    small, large = (
        _corrected(rig.team(f"Team{count}").workspace, calls[:count], words) for count in (size // 10, size)
    )
    # In turns, so that a busy moment falls on both.
    rounds = [[_seconds_to_teach(cohort, words[:1]) for cohort in (small, large)] for _ in range(4)]
    few, many = (statistics.median(each) for each in zip(*rounds[1:], strict=True))
    yield Figure(
        f"Teaching a criterion from {CORRECTIONS} corrections, among {size:,} results",
        f"{many:.1f} s: {many / few:.1f} times",
        f"{few:.1f} s among {size // 10:,}",
        "1.5 times",
        many <= 1.5 * few,
    )

    _seconds_to_teach(small, words)
    assert len(taught_now(small.pk).learned) == CRITERIA, "A criterion was not learned."
    distinct = {repr(call["turns"]): read_call(call) for call in calls[CORRECTIONS:]}
    yield _scoring(small, list(islice(distinct.values(), SCORED)), "given" if options.calls else "synthetic")


def _said(call: Transcript, word: str) -> list[int]:
    return [n for n, turn in enumerate(call.turns) if turn.role == "agent" and word in spoken_words(turn.text)][:1]


def _telling_words(calls: Sequence[Transcript]) -> list[str]:
    """Long words that the agent says in about half of the calls. Each stands in for a behaviour."""
    said = ({word for turn in call.turns if turn.role == "agent" for word in spoken_words(turn.text)} for call in calls)
    counts = Counter(word for words in said for word in words if len(word) > 5 and word.isalpha())
    return sorted(counts, key=lambda word: (abs(2 * counts[word] - len(calls)), word))[:CRITERIA]


def _corrected(workspace: Workspace, calls: list[dict[str, object]], words: Sequence[str]) -> Cohort:
    criteria = [{"name": word, "description": f"The agent brings up the {word}"} for word in words]
    cohort = add_cohort(workspace, criteria=criteria, min_duration_seconds=0, include_voicemail=True)
    for first in range(0, len(calls), 250):
        add_calls(workspace, *calls[first : first + 250])
    settle()
    for result in cohort.results.filter(call__external_id__in=[call["external_id"] for call in calls[:CORRECTIONS]]):
        turns = {word: _said(result.call.transcript, word) for word in words}
        changes = [FindingChange(FindingKind.CRITERION, w, "pass" if own else "fail", own) for w, own in turns.items()]
        correct_findings(result=result, changes=changes, actor="Benchmark")
    return cohort


def _seconds_to_teach(cohort: Cohort, criteria: Sequence[str]) -> float:
    """From the request until the new version is in use, with no call embedded beforehand."""
    for rows in (cohort.teachings, Encoding.objects, Rescoring.objects):
        rows.filter(cohort=cohort).delete()
    sentence_model().forget()

    def run() -> None:
        teach(cohort=cohort, criteria=criteria, actor="Benchmark")
        teach_some()

    return seconds_of(run)


def _scoring(cohort: Cohort, calls: Sequence[Transcript], kind: str) -> Figure:
    """In processor time, call by call in turns. The judge starts with no sentence remembered."""
    judge, model = judge_for(cohort, cohort.rubric), sentence_model()
    model.forget()

    def score(call: Transcript) -> None:
        case = Case(call, cohort.rubric)
        evaluate(case, judge, judge.consult(case))

    def embed(call: Transcript) -> None:
        for turn in call.turns:
            if turn.text:
                model.embed([turn.text])

    times = [(_processor_seconds(score, call), _processor_seconds(embed, call)) for call in calls]
    ours, bare = (len(calls) / sum(each) for each in zip(*times, strict=True))
    return Figure(
        f"Offline judging of {len(calls)} {kind} calls on {CRITERIA} taught criteria",
        f"{ours:.1f} calls/s: {ours / bare:.2f} of it",
        f"Embedding their turns, {bare:.1f} calls/s",
        "0.7",
        ours >= 0.7 * bare,
    )


def _processor_seconds(action: Callable[[Transcript], None], call: Transcript) -> float:
    began = time.process_time()
    action(call)
    return time.process_time() - began
