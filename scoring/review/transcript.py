"""A call's transcript as a page shows it: by step, with each step's review and each turn's changed words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from cohorts.calls.models import Call
from cohorts.calls.transcript import Turn
from scoring.judge.corrections import WordRun, word_diff
from scoring.judge.steps import split_steps
from scoring.judge.tools import ToolUse
from scoring.judge.verdicts import StepReview
from scoring.results.corrected_turns import corrections_of


@dataclass(frozen=True)
class ShownTurn:
    """`text` is the reviewer's if there is one. `diff` leads from what was heard to that, or to a reference."""

    number: int
    turn: Turn
    text: str
    diff: list[WordRun]
    corrected_by: str | None

    @property
    def changed(self) -> bool:
        return any(run.kind != "same" for run in self.diff)

    @property
    def tools(self) -> list[ToolUse]:
        return [ToolUse(turn=self.number, call=tool) for tool in self.turn.tool_calls]


@dataclass(frozen=True)
class Section:
    node_name: str
    lines: list[ShownTurn]
    reviews: list[StepReview]


def sections_of(call: Call, reviews: Sequence[StepReview] = (), heard: dict[int, str] | None = None) -> list[Section]:
    """`heard` is the call's corrected turns, if they are loaded already."""
    transcript, corrections = call.transcript, corrections_of([call])[call.pk] if heard is None else heard
    authors = dict(call.corrections.filter(turn__in=corrections).values_list("turn", "author"))
    starting = defaultdict(list)
    for review in reviews:
        starting[review.first_turn].append(review)

    def line(number: int) -> ShownTurn:
        turn = transcript.turns[number]
        said = corrections.get(number, turn.reference_text)
        diff = [] if said is None else word_diff(turn.text, said)
        return ShownTurn(number, turn, corrections.get(number, turn.text), diff, authors.get(number))

    return [
        Section(step.node_name, [*map(line, step.turns)], [each for turn in step.turns for each in starting[turn]])
        for step in split_steps(transcript)
    ]
