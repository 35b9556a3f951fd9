"""Choosing the turn whose answer would teach the most."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from scoring.judge.offline.features import Features
from scoring.judge.offline.learner import FEWEST_EACH_WAY, Learner
from scoring.judge.verdicts import Verdict

Id = TypeVar("Id")
# One question in so many is about a call taken at random, so that the judge is also tried where it feels sure.
AT_RANDOM_EVERY = 3


@dataclass(frozen=True)
class Candidate(Generic[Id]):
    """The piece of a call that is most like what shows the verdict."""

    call: Id
    place: int
    turn: int
    score: float


def next_turn(
    learner: Learner, verdict: Verdict, calls: Mapping[Id, Features], asked: Mapping[Id, Collection[int]]
) -> Candidate[Id] | None:
    """`calls` come in a random order. One that was `asked` about comes again only when no other is left."""
    attempt = learner.attempt(verdict, learner.marked)
    sign, found = attempt.sign, []
    for call, features in calls.items():
        places, scores = sign.ranked(features)
        if len(new := np.flatnonzero(~np.isin(features.turns[places], list(asked.get(call, ()))))):
            place = int(places[new[0]])
            found.append(Candidate(call, place, int(features.turns[place]), float(scores[new[0]])))
    if not (found := [each for each in found if each.call not in asked] or found):
        return None
    shown = [score for each, score in attempt.held_out.items() if each.agrees(verdict)]
    absent = [score for each, score in attempt.held_out.items() if not each.agrees(verdict)]
    if len(shown) < FEWEST_EACH_WAY or 2 * len(shown) < len(absent):
        return max(found, key=lambda each: each.score)
    if len(absent) < FEWEST_EACH_WAY or 2 * len(absent) < len(shown):
        # Nearly every call may show it, so each yes that was meant to be a no sends the search twice as far down.
        surplus = max(0, len(shown) - max(FEWEST_EACH_WAY, 2 * len(absent) + 1))
        return sorted(found, key=lambda each: each.score)[len(found) // (5 * 2**surplus)]
    if len(attempt.held_out) % AT_RANDOM_EVERY == 0:
        return found[0]
    middle = (np.mean(shown) + np.mean(absent)) / 2
    return min(found, key=lambda each: abs(each.score - middle))
