"""What the offline judge finds when it looks for something in a call."""

from dataclasses import dataclass

from scoring.judge.dialogue import Line
from scoring.judge.text import quoted


@dataclass(frozen=True)
class Found:
    """`happened` is None when the call lacks the data to tell."""

    happened: bool | None
    reason: str
    turns: tuple[int, ...] = ()

    def opposite(self) -> "Found":
        return Found(None if self.happened is None else not self.happened, self.reason, self.turns)


def said(line: Line, words: str) -> Found:
    return Found(True, f"The {line.turn.role} said {quoted(words)}.", (line.number,))
