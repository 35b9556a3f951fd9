"""What the offline judge learns from 10, 20 and 50 verdicts, on calls that did not teach. See docs/accuracy.md."""

import argparse
import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from benchmarks.accuracy import labelled
from benchmarks.offline_judge import model
from cohorts.calls.transcript import Transcript, read_call
from cohorts.rubric import CriterionSpec
from scoring.judge.evidence import Evidence
from scoring.judge.offline.criteria import decide_criterion
from scoring.judge.offline.learned import EncodedCall
from scoring.judge.offline.learner import OPPOSITE, Learner, Marked
from scoring.judge.offline.next_turn import next_turn
from scoring.judge.offline.outlook import outlook
from scoring.judge.offline.taught_criteria import decide_taught, learn
from scoring.judge.offline.wording import read_wording
from scoring.judge.verdicts import Verdict
from scoring.statistics.agreement import Pair, agreement

SIZES, DRAWS = (0, 10, 20, 50), 3
# These sets label no criterion, so each is taken from a tool that the judge is then not shown.
TOLD_BY_A_TOOL = {
    "EVA": (
        ("eva_faithfulness", "eva_progression"),
        {
            "The agent tells the caller that their new flight is booked": "rebook_flight",
            "The agent confirms that the trip has been cancelled": "cancel_reservation",
            "The agent never hands out a meal voucher": "issue_meal_voucher",
            "The agent presents other flights to choose from": "search_rebooking_options",
        },
    ),
    "tau-bench": (
        ("tau_airline",),
        {
            "The agent confirms that the trip has been cancelled": "cancel_reservation",
            "The agent does not change the flights of a reservation": "update_reservation_flights",
            "The agent reports what a search for direct flights found": "search_direct_flight",
        },
    ),
}


@dataclass(frozen=True, eq=False)
class Item:
    call: EncodedCall
    verdict: Verdict
    turns: tuple[int, ...]

    @cached_property
    def marked(self) -> Marked:
        return Marked(self.call.features, self.verdict, self.turns)


@dataclass(frozen=True)
class Task:
    criterion: CriterionSpec
    teaching: list[Item]
    test: list[Item]


Teacher = Callable[[Task, int, Random], dict[Marked, Evidence]]


def corrections(task: Task, size: int, random: Random) -> dict[Marked, Evidence]:
    """Half of them each way, with the turn that shows it."""
    sides = ([each for each in task.teaching if each.verdict == verdict] for verdict in OPPOSITE)
    chosen = [each for side in sides for each in random.sample(side, min(size // 2, len(side)))]
    return {each.marked: each.call.evidence for each in chosen}


def bare_corrections(task: Task, size: int, random: Random) -> dict[Marked, Evidence]:
    return {Marked(each.call, each.verdict): call for each, call in corrections(task, size, random).items()}


def answering(task: Task, random: Random) -> Iterator[dict[Item, Marked]]:
    """The Teach page, answered from the labels. They name only one turn, so any later one of that call is skipped."""
    shown = next(each.verdict for each in task.teaching if each.turns)
    pool = {each: each.call.features for each in random.sample(task.teaching, len(task.teaching))}
    asked: dict[Item, set[int]] = {}
    marked: dict[Item, Marked] = {}
    learner = Learner(task.criterion, [], model())
    while offer := next_turn(learner, shown, pool, asked):
        item = offer.call
        asked.setdefault(item, set()).add(offer.turn)
        if offer.turn in item.turns:
            marked[item] = Marked(pool.pop(item), shown, (offer.turn,))
        elif not item.turns or offer.turn < min(item.turns):
            earlier = marked[item].turns if item in marked else ()
            marked[item] = Marked(pool[item], shown, (*earlier, offer.turn), denied=True)
        else:
            continue
        learner = Learner(task.criterion, list(marked.values()), model())
        yield dict(marked)


def answers(task: Task, size: int, random: Random) -> dict[Marked, Evidence]:
    marked = [{}, *islice(answering(task, random), size)][-1]
    return {each: item.call.evidence for item, each in marked.items()}


def measured(tasks: Sequence[Task], teacher: Teacher, size: int, draws: int = DRAWS) -> str:
    counts: Counter[str] = Counter()
    guesses: list[Pair] = []
    for task in tasks:
        for draw in range(draws if size else 1):
            calls = teacher(task, size, Random(draw))
            learned = learn(Learner(task.criterion, list(calls), model()), calls)
            for item in task.test:
                decision = (
                    decide_taught(task.criterion, learned, item.call)
                    if learned
                    else decide_criterion(task.criterion, item.call.evidence, model)
                )
                said = decision.verdict
                guesses.append(Pair("fail" in (said, decision.suggestion), item.verdict == "fail"))
                counts["unsure" if said == "unsure" else "right" if said == item.verdict else "wrong"] += 1
    decided = counts["right"] + counts["wrong"]
    return f"{decided / counts.total():.0%}, {counts['wrong'] / max(decided, 1):.0%}, {agreement(guesses).kappa:.2f}"


def foreseen(tasks: Sequence[Task], size: int) -> str:
    """The Teach page's estimate after so many answers, and how often its best guess is then right on the test calls."""
    found = []
    for task in tasks:
        *_, marked = islice(answering(task, Random(0)), size)
        learner = Learner(task.criterion, list(marked.values()), model())
        if expected := outlook(learner, [each.call.features for each in task.teaching if each not in marked]):
            sign, chances = learner.chosen[0].sign, learner.chosen[0].chances
            assert chances
            shown = chances.of(np.array([sign.score(each.call.features) for each in task.test])) > 0.5
            found.append((expected.agreement, np.mean(shown == [each.verdict == sign.verdict for each in task.test])))
    estimate, right = np.mean(found, axis=0)
    return f"After {size} answers the Teach page estimates {estimate:.0%} agreement, and the test shows {right:.0%}."


def rows_of(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def encoded(row: dict[str, Any]) -> EncodedCall:
    return EncodedCall(Evidence(read_call(row)), model)


def in_hash_order(names: Iterator[str]) -> list[str]:
    return sorted(set(names), key=lambda name: hashlib.sha256(name.encode()).hexdigest())


def by_wording(path: Path) -> dict[str, list[Item]]:
    found = defaultdict(list)
    for row in rows_of(path):
        call = encoded(row)
        for label in row["labels"]["criteria"]:
            found[label["description"]].append(Item(call, label["verdict"], tuple(label["turns"])))
    return found


def sgd(folder: Path) -> Iterator[tuple[str, list[Task], Teacher, Sequence[int]]]:
    """The learner was developed on the first half of the criteria. The others were set aside."""
    teaching, test = by_wording(folder / "sgd_teaching.jsonl"), by_wording(folder / "sgd_criteria.jsonl")
    tasks = [Task(CriterionSpec(name=each), teaching[each], test[each]) for each in in_hash_order(iter(teaching))]
    seen, unseen = tasks[: len(tasks) // 2], tasks[len(tasks) // 2 :]
    yield "SGD, unseen criteria", unseen, corrections, SIZES
    yield "SGD, development criteria", seen, corrections, SIZES
    yield "SGD, unseen criteria, no turn named", unseen, bare_corrections, SIZES
    yield "SGD, unseen criteria, Teach page", unseen, answers, SIZES
    for task in unseen:
        yield f"“{task.criterion.name}”", [task], corrections, SIZES


def long_turns(folder: Path) -> Iterator[tuple[str, list[Task], Teacher, Sequence[int]]]:
    """Half of the scenarios teach and the rest test, then the other way round."""
    for title, (names, criteria) in TOLD_BY_A_TOOL.items():
        calls = [(call, str(label["group"])) for name in names for call, label in labelled(folder, name)]
        first_half = set(in_hash_order(group for _, group in calls)[::2])
        spoken = [(call, _without_tools(call), group in first_half) for call, group in calls]
        tasks = []
        for wording, tool in criteria.items():
            halves = [
                [_told(call, speech, wording, tool) for call, speech, half in spoken if half == which]
                for which in (True, False)
            ]
            tasks += [Task(CriterionSpec(name=wording), *order) for order in (halves, halves[::-1])]
        yield title, tasks, corrections, SIZES[:-1]
        for task, twin in zip(tasks[::2], tasks[1::2], strict=True):
            yield f"“{task.criterion.name}”", [task, twin], corrections, SIZES[:-1]


def _without_tools(call: Transcript) -> EncodedCall:
    turns = tuple(turn.model_copy(update={"tool_calls": ()}) for turn in call.turns)
    return EncodedCall(Evidence(Transcript(external_id=call.external_id, turns=turns)), model)


def _told(call: Transcript, speech: EncodedCall, wording: str, tool: str) -> Item:
    """It was said if the tool worked, in the agent's next words."""
    used = [each.turn for each in Evidence(call).tools if each.call.name == tool and not each.failure]
    turns = tuple(line.number for line in speech.evidence.agent if used and line.number >= used[0])[:1]
    return Item(speech, "pass" if bool(turns) != read_wording(wording).forbids else "fail", turns)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.learning_curve", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--only", nargs="+", choices=SETS, default=list(SETS))
    options = parser.parse_args()
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder.")
    print("Each cell is the share of calls decided, the share of those that are wrong, and kappa.")
    print("For kappa, an unsure verdict counts as its suggestion.\n")
    print(f"| Verdicts that taught | Tested | {' | '.join(map(str, SIZES))} |\n|---|---|{'---|' * len(SIZES)}")
    asides = []
    for name in options.only:
        for title, tasks, teacher, sizes in SETS[name](options.folder):
            cells = [measured(tasks, teacher, size) if size in sizes else "" for size in SIZES]
            print(f"| {title} | {sum(len(task.test) for task in tasks)} | {' | '.join(cells)} |", flush=True)
            asides += [foreseen(tasks, size) for size in (10, 20, 40) if teacher is answers]
    print("", *asides, sep="\n")


SETS = {"sgd": sgd, "long_turns": long_turns}

if __name__ == "__main__":
    main()
