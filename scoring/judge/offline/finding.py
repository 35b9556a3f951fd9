"""What the offline judge finds when it looks for something in a call."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Found:
    """`happened` is None when the call lacks the data to tell."""

    happened: bool | None
    reason: str
    turns: tuple[int, ...] = ()
