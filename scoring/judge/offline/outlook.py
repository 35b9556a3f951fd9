"""How well what has been learned is likely to do on a cohort's calls, and whether more answers still raise that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from scoring.judge.offline.features import Features
from scoring.judge.offline.learner import Learner

# Answers have stopped helping when the last ten gained less than this over the ten before.
STRETCH, LEAST_GAIN, FEWEST_ANSWERS = 10, 0.01, 30


@dataclass(frozen=True)
class Outlook:
    """Shares of calls: those on which the judge's best guess would be right, and those that it would decide."""

    agreement: float
    decided: float
    decides_at_least: bool = False


def outlook(learner: Learner, unmarked: Iterable[Features]) -> Outlook | None:
    """The marked calls are the hardest, so agreement on them alone falls while the judge improves.

    Their held-out scores still tell how often a call with any one score is judged rightly.
    """
    if not learner.chosen or (chances := (attempt := learner.chosen[0]).chances) is None:
        return None
    shown = chances.of(np.array([*attempt.held_out.values(), *map(attempt.sign.score, unmarked)]))
    right = np.maximum(shown, 1 - shown)
    # Under a condition, only the calls that show the behaviour are sure to get a verdict.
    is_floor = learner.learned is not None and learner.learned.otherwise == "unsure"
    is_floor = is_floor or (bool(learner.wording.callers_condition) and attempt.sign.verdict == "pass")
    return Outlook(float(right.mean()), float(((shown if is_floor else right) >= chances.sure).mean()), is_floor)


def has_levelled(agreements: Sequence[float | None]) -> bool:
    """Given the agreement after each answer, or None while nothing was learned."""
    recent = [each for each in agreements[-2 * STRETCH :] if each is not None]
    if len(agreements) < FEWEST_ANSWERS or len(recent) < 2 * STRETCH:
        return False
    return fmean(recent[STRETCH:]) < fmean(recent[:STRETCH]) + LEAST_GAIN
