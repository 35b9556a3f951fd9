"""Checks a call against itself, whatever its source. What the data settles is repaired, and the rest is unknown."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from cohorts.calls.transcript import ENDED, UNSTATED, Transcript, Turn
from cohorts.calls.voicemail import reached_voicemail

# The key in a call's metadata that lists what was changed, with the values that came.
REPAIRS = "callqa_repairs"
GREETING_ONLY = "All that the far end said is a recorded greeting, so the call counts as voicemail."
FINISHED_STATUSES = {"", ENDED, "completed", "complete", "done", "finished"}
HOUR = 3600
DAY = 24 * HOUR
USUAL_WORDS_PER_SECOND = 2.5
# Far enough from real calls that a stated length is believed whenever it could be true.
IMPOSSIBLE_WORDS_PER_SECOND = 20
LONGEST_SILENCE = 2 * HOUR
# With no stated length to bear them out, turns' times are believed less.
LONGEST_UNSTATED_SILENCE = HOUR / 2
SLACK_SECONDS = 30
# A turn that was logged late is this near its place.
NEAR = 2


def checked(call: Transcript) -> Transcript:
    """Checking a call twice changes nothing more."""
    repairs: list[str] = []
    words = word_count(turn.text for turn in call.turns)
    turns = _on_the_calls_clock(call.turns, call.duration_seconds, words, repairs)
    turns = _in_order(turns, repairs)
    duration = _likely_duration(call.duration_seconds, turns, words, repairs)
    if (reach := _reach(turns)) > _furthest(duration, words):
        repairs.append(f"The turns' times run to {reach:g} s, far past the call's end, so they are unknown.")
        turns = _untimed(turns)
    status = ENDED if call.status in FINISHED_STATUSES - {UNSTATED} else call.status
    is_voicemail = not call.voicemail and reached_voicemail(turns)
    if is_voicemail:
        repairs.append(GREETING_ONLY)
    if not repairs and status == call.status:
        return call
    earlier = call.metadata.get(REPAIRS)
    notes = {REPAIRS: [*(earlier if isinstance(earlier, list) else ()), *repairs]} if repairs else {}
    repaired = call.model_copy(
        update={
            "status": status,
            "turns": tuple(turns),
            "duration_seconds": duration,
            "voicemail": is_voicemail or call.voicemail,
            "metadata": call.metadata | notes,
        }
    )
    # A value that has become unknown no longer bears out the others.
    return checked(repaired)


def word_count(texts: Iterable[str]) -> int:
    """Scripts that use no spaces count a word for every few characters."""
    return sum(max(len(text.split()), len(text) // 8) for text in texts)


def across_midnight(times: Sequence[float]) -> list[float]:
    """Times of day in seconds, with a day added to those after midnight. A twelve-hour clock turns over at one."""
    earliest, latest = min(times, default=0), max(times, default=0)
    if earliest < 2 * HOUR and 22 * HOUR < latest < DAY:
        return [time + DAY if time < DAY / 2 else time for time in times]
    if HOUR <= earliest < 2 * HOUR and 12 * HOUR <= latest < 13 * HOUR:
        return [time + DAY / 2 if time < DAY / 4 else time for time in times]
    return list(times)


def _longest(words: int, silence: float = LONGEST_SILENCE) -> float:
    return silence + 4 * words / USUAL_WORDS_PER_SECOND


def _furthest(duration: float | None, words: int) -> float:
    """How far the turns' times can reach."""
    return _longest(words, LONGEST_UNSTATED_SILENCE) if duration is None else 2 * duration + SLACK_SECONDS


def _times(turns: Sequence[Turn]) -> list[float]:
    return [time for turn in turns for time in (turn.start, turn.end) if time is not None]


def _reach(turns: Sequence[Turn]) -> float:
    return max(_times(turns), default=0)


def _retimed(turns: Sequence[Turn], times: Iterable[float]) -> list[Turn]:
    """The turns with `times` in place of those that `_times` gives."""
    new = iter(times)
    return [
        turn.model_copy(
            update={edge: round(next(new), 3) for edge in ("start", "end") if getattr(turn, edge) is not None}
        )
        for turn in turns
    ]


def _untimed(turns: Sequence[Turn]) -> list[Turn]:
    return [turn.model_copy(update={"start": None, "end": None}) for turn in turns]


def _matches(length: float, reach: float) -> bool:
    """Whether a call of this length could have turns that reach this far."""
    return 0 < reach <= length + 1 and length <= 2 * reach + SLACK_SECONDS


def _on_the_calls_clock(
    turns: Sequence[Turn], duration: float | None, words: int, repairs: list[str]
) -> Sequence[Turn]:
    """Turns may be timed in milliseconds, by the time of day, or from the start of something else."""
    times = _times(turns)
    reach = max(times, default=0)
    if reach <= min(_furthest(duration or None, words), _longest(words)):
        return turns
    unwrapped = across_midnight(times)
    first, span = min(unwrapped), max(unwrapped) - min(unwrapped)
    if span < first and span <= (duration + 1 if duration else HOUR / 4):
        repairs.append(f"The turns' times began at {first:g} s, so they now count from the first turn.")
        return _retimed(turns, (time - first for time in unwrapped))
    if duration and reach > 100 * duration and _matches(duration, reach / 1000):
        repairs.append("The turns' times were in milliseconds, as the call's length shows.")
        return _retimed(turns, (time / 1000 for time in times))
    return turns


def _likely_duration(stated: float | None, turns: Sequence[Turn], words: int, repairs: list[str]) -> float | None:
    if stated is None:
        return None
    # The agent's greeting is logged whole even if the caller hangs up at once.
    reach, shortest = _reach(turns), words / IMPOSSIBLE_WORDS_PER_SECOND if _exchanges(turns) else 0
    is_absurd = not shortest <= stated <= max(_longest(words), 2 * reach)
    if not is_absurd and reach <= _furthest(stated, words):
        return stated
    for unit, seconds in (("minutes", stated * 60), ("milliseconds", stated / 1000)):
        if _matches(seconds, reach) and not reach <= stated <= 2 * reach and shortest <= seconds <= _longest(words):
            repairs.append(f"The stated length, {stated:g}, was in {unit}, as the turns' times show.")
            return round(seconds, 3)
    if is_absurd:
        repairs.append(f"The stated length, {stated:g} s, does not fit the call's {words:,} words, so it is unknown.")
    return None if is_absurd else stated


def _in_order(turns: Sequence[Turn], repairs: list[str]) -> Sequence[Turn]:
    turns = _without_false_times(turns, repairs)
    timed = [turn for turn in turns if turn.start is not None]
    if not any(_came_before(turn, earlier) for earlier, turn in pairwise(timed)):
        return turns
    order = _order(turns)
    ordered = [turns[index] for index in order]
    # Sorting by a clock that started again in mid-call would shuffle the two halves together.
    if _exchanges(ordered) < _exchanges(turns) and any(abs(now - was) > NEAR for now, was in enumerate(order)):
        repairs.append("The turns' times contradict their order, so they are unknown.")
        return _untimed(turns)
    repairs.append("The turns came out of order, and are now in the order of their times.")
    return ordered


def _without_false_times(turns: Sequence[Turn], repairs: list[str]) -> Sequence[Turn]:
    """An end before its start, and a zero between later times, were not measured."""
    starts = [turn.start for turn in turns if turn.start is not None]
    # A true zero belongs at the front, where it makes the call more of a dialogue and not less.
    zero_is_false = 0 in starts[1:] and _exchanges([turns[index] for index in _order(turns)]) < _exchanges(turns)
    kept, has_begun = [], False
    for turn in turns:
        if zero_is_false and has_begun and turn.start == 0:
            turn = turn.model_copy(update={"start": None, "end": None})
        elif turn.start is not None and turn.end is not None and turn.end < turn.start:
            turn = turn.model_copy(update={"end": None})
        has_begun = has_begun or bool(turn.start)
        kept.append(turn)
    if any(turn is not given for turn, given in zip(kept, turns, strict=True)):
        repairs.append("Some turns had times that cannot be true, and those are unknown.")
    return kept


def _came_before(turn: Turn, logged_before: Turn) -> bool:
    """Speech that overlaps is rightly logged by its end."""
    if turn.end is not None and logged_before.end is not None and turn.end >= logged_before.end:
        return False
    return (turn.start or 0) < (logged_before.start or 0)


def _order(turns: Sequence[Turn]) -> list[int]:
    """A turn with no time stays behind the turn that it followed."""
    places = [0.0]
    for turn in turns:
        places.append(places[-1] if turn.start is None else turn.start)
    return sorted(range(len(turns)), key=lambda index: places[index + 1])


def _exchanges(turns: Sequence[Turn]) -> int:
    return sum(one != other for one, other in pairwise(turn.role for turn in turns if turn.text))
