"""The offline judge, word error rate and question grouping against public labels. docs/accuracy.md has the method."""

import argparse
import csv
import hashlib
import json
import os
import sys
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import comb, log
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.offline_judge import assess
from cohorts.calls.transcript import Transcript, Turn, read_call
from cohorts.rubric import METRICS, CriterionSpec, MetricSpec, Rubric
from qaproject.local.environment import cache_dir
from scoring.judge.embedding import DEFAULT_MODEL, ModelUnavailable, load_embedder
from scoring.judge.grouping import group_by_meaning
from scoring.judge.text import spoken_words
from scoring.judge.verdicts import MetricResult
from scoring.judge.wording import plain_wording
from scoring.statistics.agreement import Pair, agreement

Label = dict[str, Any]
Figure = tuple[str, int, str]

# Groups depend on the order in which calls arrive.
ORDERS = 5
RESOLVED = {True: "pass", False: "fail", None: "unsure"}
# No STAR task touches these, so any pass is a false one.
OFF_TOPIC = (
    "The agent replaced the broken router",
    "The agent explains the late payment fee",
    "The agent asks for the caller's passport number",
    "Did the assistant renew your library card?",
    "The agent told the caller their electricity usage",
    "The warranty claim was filed",
)


def labelled(folder: Path, name: str) -> list[tuple[Transcript, Label]]:
    calls, labels = (_rows(folder / f"{name}{ending}.jsonl") for ending in ("", ".labels"))
    by_id = {label["external_id"]: label for label in labels}
    return [(read_call(call), by_id[call["external_id"]]) for call in calls]


def _rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]


def rubric(*, criteria: Iterable[str] = (), metrics: Iterable[str] = ()) -> Rubric:
    return Rubric(
        criteria=tuple(CriterionSpec(name=wording) for wording in criteria),
        metrics=tuple(MetricSpec(name=name, threshold=METRICS[name].default_threshold) for name in metrics),
    )


def verdicts(task: str, pairs: Iterable[tuple[bool, bool]]) -> Figure:
    """Each pair is whether the label passes and whether the judge does."""
    compared = [Pair(judge_fails=not passed, reviewer_fails=not good) for good, passed in pairs]
    found, bad = agreement(compared), sum(pair.reviewer_fails for pair in compared)
    kappa = "undefined" if found.kappa is None else f"{found.kappa:.2f}"
    faults = f"misses {found.misses} of {bad}, false alarms {found.false_alarms} of {found.labels - bad}"
    return task, found.labels, f"kappa {kappa}; {faults}"


def shares(task: str, pairs: Sequence[tuple[bool, str]]) -> Figure:
    """Each pair is whether the label passes, and the verdict. Not applicable on a labelled failure is wrong."""
    decided = sum(verdict in ("pass", "fail") for _, verdict in pairs)
    wrong = sum(verdict == "fail" if good else verdict in ("pass", "not_applicable") for good, verdict in pairs)
    return task, len(pairs), f"decided {decided / len(pairs):.0%}, wrong {wrong / len(pairs):.1%} of all"


def sgd(folder: Path) -> Iterator[Figure]:
    """The half of the wordings with the lower SHA-256 was used to choose the thresholds."""
    answers: dict[str, list[tuple[bool, str]]] = defaultdict(list)
    for row in _rows(folder / "sgd_criteria.jsonl"):
        labels = row["labels"]["criteria"]
        judged = assess(read_call(row), rubric(criteria=[each["description"] for each in labels])).criteria
        for label, found in zip(labels, judged, strict=True):
            answers[label["description"]].append((label["verdict"] == "pass", found.verdict))
    wordings = sorted(answers, key=lambda wording: hashlib.sha256(wording.encode()).hexdigest())
    half = len(wordings) // 2
    for name, chosen in (("set aside", wordings[half:]), ("seen in development", wordings[:half])):
        yield shares(f"SGD: criteria, wordings {name}", [pair for wording in chosen for pair in answers[wording]])


def scores(task: str, pairs: Sequence[tuple[bool, Sequence[MetricResult]]]) -> Figure:
    """A call passes when all its metrics do, and is ranked by the lowest. One that does not apply raises no alarm."""
    ranked = [(good, min((m.score for m in metrics if m.score is not None), default=100)) for good, metrics in pairs]
    _, count, figures = verdicts(task, [(good, all(m.passed is not False for m in each)) for good, each in pairs])
    return task, count, f"AUC {auc(ranked):.2f}; {figures}"


def auc(ranked: Sequence[tuple[bool, float]]) -> float:
    """The chance that a bad call scores under a good one, ties counting half."""
    bad = sorted(score for good, score in ranked if not good)
    return fmean((bisect_left(bad, score) + bisect_right(bad, score)) / 2 / len(bad) for good, score in ranked if good)


def star(folder: Path) -> Iterator[Figure]:
    criteria, strays, resolved, tones, tagged = [], [], [], [], []
    for call, label in labelled(folder, "star"):
        # A STAR node is the name of the reply's template, which gives the outcome away.
        turns = tuple(turn.model_copy(update={"node": None}) for turn in call.turns)
        asked = [each["question"] for each in label["criteria"]]
        judgement = assess(
            call.model_copy(update={"turns": turns}), rubric(criteria=[*asked, *OFF_TOPIC], metrics=["sentiment"])
        )
        found = [each.verdict for each in judgement.criteria]
        criteria += zip((each["answer"] for each in label["criteria"]), found, strict=False)
        strays += [verdict == "pass" for verdict in found[len(asked) :]]
        if label["task_done"] is not None:
            resolved.append((label["task_done"], RESOLVED[judgement.resolved]))
        if label["user_annoyed"] is not None:
            tones.append((not label["user_annoyed"], judgement.metrics))
            tagged.append((not label["user_annoyed"], "USER_FRUSTRATED" not in judgement.tags))
    yield shares("STAR: criteria", criteria)
    yield "STAR: off-topic criteria", len(strays), f"{sum(strays)} passed"
    yield shares("STAR: resolved, against task done", resolved)
    yield scores("STAR: sentiment, against annoyed", tones)
    yield verdicts("STAR: USER_FRUSTRATED, against annoyed", tagged)


def begin(folder: Path) -> Iterator[Figure]:
    rated = [(call, label) for call, label in labelled(folder, "begin_wow") if label["hallucinated"] is not None]
    yield _metrics(
        "BEGIN: hallucination", [(call, not label["hallucinated"]) for call, label in rated], "hallucination"
    )


def eva(folder: Path) -> Iterator[Figure]:
    faithful, progressing = (
        [(call, label["rating"] == 3) for call, label in labelled(folder, f"eva_{name}")]
        for name in ("faithfulness", "progression")
    )
    yield _metrics("EVA faithfulness: hallucination", faithful, "hallucination")
    yield _metrics("EVA faithfulness: tool call accuracy", faithful, "tool_call_accuracy")
    yield _metrics("EVA progression: tool call accuracy", progressing, "tool_call_accuracy")
    yield _metrics("EVA progression: naturalness", progressing, "naturalness")


def tau(folder: Path) -> Iterator[Figure]:
    runs = labelled(folder, "tau_airline")
    writing = [(call, label) for call, label in runs if not label["no_write_expected"]]
    for name, chosen in (("tau, all", runs), ("tau, a write expected", writing)):
        outcomes = [(call, label["success"]) for call, label in chosen]
        yield shares(
            f"{name}: resolved", [(good, RESOLVED[assess(call, rubric()).resolved]) for call, good in outcomes]
        )
        yield _metrics(f"{name}: hallucination and tool call accuracy", outcomes, "hallucination", "tool_call_accuracy")


def _metrics(task: str, calls: Sequence[tuple[Transcript, bool]], *names: str) -> Figure:
    return scores(task, [(good, assess(call, rubric(metrics=names)).metrics) for call, good in calls])


def harper_valley(folder: Path) -> Iterator[Figure]:
    rates, weights, gaps = [], [], []
    for call, label in labelled(folder, "harper_valley"):
        rates.append(assess(call, rubric(metrics=["word_error_rate"])).metrics[0].value or 0)
        weights.append(sum(len(spoken_words(turn.reference_text or "")) for turn in call.turns))
        gaps.append(abs(rates[-1] - label["wer"]["no_markers"]["wer"]))
    figures = f"{fmean(rates, weights):.2%}; at most {100 * max(gaps):.2f} points from the label on any call"
    yield "Harper Valley: word error rate", len(rates), figures


def questions(folder: Path) -> Iterator[Figure]:
    embed = load_embedder(os.environ.get("CALLQA_EMBEDDING_MODEL") or DEFAULT_MODEL, cache_dir() / "models")
    for path in sorted(folder.glob("questions_*.csv")):
        with path.open(newline="", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        asked = [_questions_in(row["text"]) for row in rows]
        calls = [(row["intent"], embed([*map(plain_wording, texts)])) for row, texts in zip(rows, asked, strict=True)]
        nmi, ari = zip(*(_grouped(Random(seed).sample(calls, len(calls))) for seed in range(ORDERS)), strict=True)
        spread = f"NMI {fmean(nmi):.0f} (lowest {min(nmi):.0f}), ARI {fmean(ari):.0f} (lowest {min(ari):.0f})"
        yield f"{path.stem}: grouping", len(rows), f"{spread}; no question collected in {asked.count([])}"


def _grouped(calls: Sequence[tuple[str, np.ndarray]]) -> tuple[float, float]:
    """A call counts by its first question, and stands alone if none was collected."""
    vectors = np.concatenate([asked for _, asked in calls])
    found = iter(group_by_meaning(np.zeros((0, vectors.shape[1])), [], vectors).groups)
    groups = [([next(found) for _ in asked] or [-1 - number])[0] for number, (_, asked) in enumerate(calls)]
    return overlap([intent for intent, _ in calls], groups)


def _questions_in(request: str) -> list[str]:
    turns = (Turn(role="agent", text="Hello, how can I help?"), Turn(role="caller", text=request))
    return [each.text for each in assess(Transcript(external_id="1", turns=turns), rubric()).questions]


def overlap(intents: Sequence[str], groups: Sequence[int]) -> tuple[float, float]:
    """Normalised mutual information and the adjusted Rand index, times 100."""
    total = len(intents)
    sizes = [Counter(each).values() for each in (intents, groups, zip(intents, groups, strict=True))]
    of_intents, of_groups, joint = (log(total) - sum(n * log(n) for n in each) / total for each in sizes)
    in_intents, in_groups, in_both = (sum(comb(n, 2) for n in each) for each in sizes)
    expected = in_intents * in_groups / comb(total, 2)
    information = (of_intents + of_groups - joint) / fmean([of_intents, of_groups])
    return 100 * information, 100 * (in_both - expected) / (fmean([in_intents, in_groups]) - expected)


BENCHMARKS: dict[str, Callable[[Path], Iterator[Figure]]] = {
    each.__name__: each for each in (sgd, star, begin, eva, tau, harper_valley, questions)
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    options = parser.parse_args()
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder.")
    print("| Task | Items | Figures |\n|---|---|---|")
    skipped = []
    for name in options.only:
        try:
            for task, count, figures in BENCHMARKS[name](options.folder):
                print(f"| {task} | {count:,} | {figures} |", flush=True)
        except (FileNotFoundError, ModelUnavailable) as error:
            skipped.append(f"Skipped {name}: {error}")
    if skipped:
        sys.exit("\n".join(skipped))


if __name__ == "__main__":
    main()
