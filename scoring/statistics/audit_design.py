"""Where the next blind label comes from, and how many calls each label then stands for."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

# Failures are rare and tell the most, so they get at least this share of the draws. So do passes.
LEAST_SHARE = 0.4


@dataclass(frozen=True)
class Draw:
    """How a call came to be drawn. `stratum_share` is the part of the cohort that its verdict had at the time."""

    from_failed: bool
    stratum_share: float
    threshold: float
    rubric_version: int = 1


@dataclass(frozen=True)
class Label:
    """`standing` is the judge's as it is now, which re-scoring may have moved since the draw."""

    draw: Draw
    standing: float
    passed: bool


def draws_from_failed(judged_failure_rate: float, random: Random) -> bool:
    """A fresh toss each time: any pattern would tell the reviewer what the judge said."""
    return random.random() < min(max(judged_failure_rate, LEAST_SHARE), 1 - LEAST_SHARE)


def draw_weights(draws: Sequence[Draw]) -> list[float]:
    """Undoes the favouring of failed calls, apart for each threshold and rubric that draws were made under."""
    designs = Counter((draw.threshold, draw.rubric_version) for draw in draws)
    strata = Counter((draw.threshold, draw.rubric_version, draw.from_failed) for draw in draws)
    return [
        draw.stratum_share
        * designs[draw.threshold, draw.rubric_version]
        / strata[draw.threshold, draw.rubric_version, draw.from_failed]
        for draw in draws
    ]


def label_weights(labels: Sequence[Label], standings: Mapping[float, float], threshold: float) -> list[float]:
    """Each label stands for itself and a part of today's unlabelled calls. `standings` counts calls by standing.

    Every threshold that was ever drawn under is a cut, since calls on its two sides had different chances.
    """
    cuts = sorted({threshold, *(label.draw.threshold for label in labels)})
    weights = draw_weights([label.draw for label in labels])
    bands = [bisect_right(cuts, label.standing) for label in labels]
    calls: dict[int, float] = defaultdict(float)
    drawn: dict[int, float] = defaultdict(float)
    for standing, count in standings.items():
        calls[bisect_right(cuts, standing)] += count
    for band, weight in zip(bands, weights, strict=True):
        drawn[band] += weight
    unlabelled = {band: max(0.0, calls[band] - count) for band, count in Counter(bands).items()}
    return [1 + weight * unlabelled[band] / drawn[band] for band, weight in zip(bands, weights, strict=True)]
