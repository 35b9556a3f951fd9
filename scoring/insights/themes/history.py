"""Whether a theme is fixed or has regressed. A shift in its rate stands once found, so the answer does not flicker."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from scoring.insights.themes.rates import VersionRate, pooled_stretch
from scoring.results.periods import ALL_HISTORY, QUARTER_HOUR, Period
from scoring.results.themes.models import Shift, State
from scoring.statistics.sequential import MIN_CALLS
from scoring.statistics.shifts import FALL, Rate, RateShift, step_between, steps_along

LATEST_VERSIONS = 20
BEFORE_A_MARK = timedelta(days=30)
# A fixed theme's latest days are held against its earlier ones. That is a new test each day, so each is strict.
RECENT, RECENT_COMPARISONS = timedelta(days=3), 50
# An agent with fewer of a theme's calls than this share of the worst agent's does not keep it open.
MINOR_SHARE = 0.1


class History:
    """One theme's shifts, oldest first. `rates` gives its rate in each version, and `latest` the last call's time."""

    def __init__(
        self,
        shifts: Sequence[Shift],
        rates: Callable[[Period], list[VersionRate]],
        latest: datetime,
        marked: datetime | None = None,
    ) -> None:
        self.shifts, self.rates, self.latest, self.marked = list(shifts), rates, latest, marked

    def decide(self) -> State:
        """Brings `shifts` up to date."""
        calls = Counter[str]()
        for each in self.rates(ALL_HISTORY):
            calls[each.agent] += each.calls
        agents = [agent for agent, count in calls.items() if count and count >= MINOR_SHARE * max(calls.values())]
        for agent in agents:
            self._test_versions(agent, ALL_HISTORY, len(agents))
            # A fault that came back on a day is in only some of its version's calls, so the next is held against those.
            if (own := self._of(agent)) and not own[-1].fell and not own[-1].version:
                self._test_versions(agent, Period(own[-1].since), len(agents))
        self._test_the_mark()
        for fall in {last for agent in agents for last in self._of(agent)[-1:] if last.fell}:
            if not self._has_returned(fall) and self._did_not_last(fall):
                self.shifts.remove(fall)
        states = {_state_after(self._of(agent)) for agent in agents}
        return State.REGRESSED if State.REGRESSED in states else State.FIXED if states == {State.FIXED} else State.OPEN

    def _of(self, agent: str | None) -> list[Shift]:
        return [each for each in self.shifts if each.agent in (agent, None)]

    def _note(self, step: RateShift, since: datetime, agent: str | None = None, version: str = "") -> None:
        """A shift that goes the same way as its neighbour in time is the same one, found at another place."""
        own = self._of(agent)
        place = sum(each.since <= since for each in own)
        if any(each.fell == step.fell for each in own[max(0, place - 1) : place + 1] if self._adjoins(each, since)):
            return
        shift = Shift(
            fell=step.fell,
            agent=agent,
            version=version,
            since=since,
            seen_until=self.latest,
            rate_before=step.before.mean,
            rate_after=step.after.mean,
            calls_before=step.before.count,
            calls_after=step.after.count,
        )
        self.shifts.insert(sum(each.since <= since for each in self.shifts), shift)

    def _adjoins(self, shift: Shift, since: datetime) -> bool:
        """One agent's rise may lie between two falls that hold for every agent."""
        first, last = sorted((shift.since, since))
        between = (each for each in self.shifts if first < each.since < last and each.fell != shift.fell)
        return shift.agent is not None or not any(between)

    def _test_versions(self, agent: str, period: Period, comparisons: int) -> None:
        own = [each for each in self.rates(period) if each.agent == agent and each.version][-LATEST_VERSIONS:]
        for place, step in steps_along([each.stretch for each in own], comparisons=comparisons):
            # A version that was rolled back and put out again began before the period.
            self._note(step, max(own[place].first_call_at, period.start + QUARTER_HOUR), agent, own[place].version)

    def _test_the_mark(self) -> None:
        if periods := around_the_mark(self.marked, self.shifts):
            step = step_between(*(pooled_stretch(self.rates(period)) for period in periods))
            if step and step.fell:
                self._note(step, periods[1].start)

    def _with_the_fix(self, fall: Shift, period: Period) -> list[VersionRate]:
        """An older version beside it still has the fault. Where only older ones take calls, the fix was rolled back."""
        own = [each for each in self.rates(period) if fall.agent in (each.agent, None)]
        if not fall.version:
            return own
        return [each for each in own if each.version == fall.version or each.first_call_at > fall.since] or own

    def _has_returned(self, fall: Shift) -> bool:
        """A fault can come back with no new version, as when a tool breaks again or a release is rolled back."""
        midnight = (self.latest - RECENT).replace(hour=0, minute=0, second=0, microsecond=0)
        if (cut := max(fall.seen_until + QUARTER_HOUR, midnight)) > self.latest:
            return False
        sides = (pooled_stretch(self._with_the_fix(fall, each)) for each in (Period(fall.since, cut), Period(cut)))
        step = step_between(*sides, comparisons=RECENT_COMPARISONS)
        if step and not step.fell and step.after.mean > FALL * fall.rate_before:
            self._note(step, cut, fall.agent)
            return True
        return False

    def _did_not_last(self, fall: Shift) -> bool:
        """The first calls of a fix may have been lucky. It is withdrawn if all of them together no longer show one."""
        own = [each for each in self._with_the_fix(fall, Period(fall.since)) if fall.version in (each.version, "")]
        sample = sum(pooled_stretch(own).values(), Rate()).every
        return sample.count >= MIN_CALLS and sample.mean > 2 * FALL * fall.rate_before


def around_the_mark(marked: datetime | None, shifts: Sequence[Shift]) -> tuple[Period, Period] | None:
    """The calls before a marked fix, back to the last shift, and those since."""
    if marked is None:
        return None
    start = max([marked - BEFORE_A_MARK, *(each.since for each in shifts if each.since < marked)])
    return Period(start, marked), Period(marked)


def _state_after(shifts: Sequence[Shift]) -> State:
    if not any(each.fell for each in shifts):
        return State.OPEN
    return State.FIXED if shifts[-1].fell else State.REGRESSED
