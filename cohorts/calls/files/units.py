"""The unit of a column of bare numbers. Milliseconds read as seconds would give a thousandfold bill."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from cohorts.calls.files.mapping import UNIT_SECONDS, Unit
from cohorts.calls.plausibility import HOUR, LONGEST_UNSTATED_SILENCE, USUAL_WORDS_PER_SECOND

LONGEST_LIKELY_CALL = 4 * HOUR
LONGEST_LIKELY_PAUSES = 600
LONGEST_LIKELY_LATENCY = 100


@dataclass(frozen=True)
class Measured:
    """One call's bare number, and what else the call says about its length."""

    number: float
    words: int
    turns: int
    # Lengths in seconds from elsewhere: another column, its end time, or how far its turns reach.
    witnesses: tuple[float, ...] = ()

    @property
    def spoken_seconds(self) -> float:
        return self.words / USUAL_WORDS_PER_SECOND + max(self.turns, 1)


def length_unit(calls: Sequence[Measured]) -> tuple[Unit, bool]:
    """The likeliest unit, and whether the data settles it. A number is seconds unless it can hardly be."""
    calls = [call for call in calls if call.number]
    if not calls:
        return "s", True
    for unit in ("min", "ms"):
        if 2 * sum(_is_borne_out(call, UNIT_SECONDS[unit]) for call in calls) > len(calls):
            return unit, True
    if median(call.number - 4 * call.spoken_seconds for call in calls) > LONGEST_UNSTATED_SILENCE:
        if median(call.number for call in calls) > LONGEST_LIKELY_CALL:
            return "ms", True
        if median(call.number / 1000 / call.spoken_seconds for call in calls) > 0.25:
            return "ms", False
    # A greeting is logged whole even if the caller hangs up at once, so only conversations count.
    talks = [call for call in calls if call.turns > 1]
    if talks and median(60 * call.number - 8 * call.spoken_seconds for call in talks) <= 300:
        pace = median(call.number / call.spoken_seconds for call in talks)
        if pace < 0.8:
            return "min", pace < 0.5 and (len(talks) > 2 or pace < 0.15 or any(call.number % 1 for call in talks))
    return "s", True


def start_unit(calls: Sequence[Measured]) -> tuple[Unit, bool]:
    """For turns' times, where each number is a call's last. Nobody times turns in minutes."""
    unit, is_sure = length_unit(calls)
    if (
        unit != "ms"
        and calls
        and median(call.number - 4 * call.spoken_seconds for call in calls) > LONGEST_LIKELY_PAUSES
    ):
        return "ms", False
    return ("ms", is_sure) if unit == "ms" else ("s", True)


def latency_unit(numbers: Sequence[float]) -> tuple[Unit, bool]:
    return "ms" if median([number for number in numbers if number] or [0]) > LONGEST_LIKELY_LATENCY else "s", True


def _is_borne_out(call: Measured, unit: float) -> bool:
    seconds = call.number * unit
    is_possible = call.spoken_seconds / 4 < seconds < LONGEST_UNSTATED_SILENCE + 4 * call.spoken_seconds
    return is_possible and any(0.7 < seconds / witness < 1.4 for witness in call.witnesses if witness)
