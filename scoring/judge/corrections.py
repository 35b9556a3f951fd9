"""A reviewer's corrections to a transcript, and the words that they change."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from rapidfuzz.distance import Indel

from cohorts.calls.transcript import Transcript
from scoring.judge.text import spoken_words


@dataclass(frozen=True)
class WordRun:
    kind: Literal["same", "removed", "added"]
    text: str


def corrected(call: Transcript, corrections: Mapping[int, str]) -> Transcript:
    """The call with the corrected text in place of what was heard."""
    if not corrections:
        return call
    turns = tuple(
        turn.model_copy(update={"text": corrections[number]}) if number in corrections else turn
        for number, turn in enumerate(call.turns)
    )
    return call.model_copy(update={"turns": turns})


def word_diff(original: str, corrected: str) -> list[WordRun]:
    """Runs of words, shown with a space between them. As in the error rate, case and punctuation are no change."""
    before, after = original.split(), corrected.split()
    ids: dict[str, int] = {}
    old, new = ([ids.setdefault(" ".join(spoken_words(w)), len(ids)) for w in side] for side in (before, after))
    runs: list[WordRun] = []
    for edit in Indel.opcodes(old, new):
        if edit.tag == "delete":
            place = len(runs) - 1 if runs and runs[-1].kind == "added" else len(runs)
            runs.insert(place, WordRun("removed", " ".join(before[edit.src_start : edit.src_end])))
        else:
            kind: Literal["same", "added"] = "same" if edit.tag == "equal" else "added"
            runs.append(WordRun(kind, " ".join(after[edit.dest_start : edit.dest_end])))
    return runs
