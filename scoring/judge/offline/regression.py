"""Ridge regression on pieces of calls. A person marks a turn or a whole call, so it also finds the piece they meant."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

FOLDS = 10
ROUNDS, SHARPNESS = 3, 8
# The most rows that are solved for. Beyond it, each call keeps those that are most like what was marked.
MOST_ROWS, FEWEST_OF_A_CALL = 600, 2


@dataclass(frozen=True)
class Rows:
    """Pieces of one call. If `shows`, one of them at least shows the behaviour; if not, none does."""

    features: np.ndarray
    shows: bool
    noise: np.ndarray


def regress(calls: Sequence[Rows], given: Sequence[Rows]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The weights, and for each call those that are learned without it. `given` is known in every fold."""
    every = [*_hardest(calls, given), *given]
    sizes = [len(each.features) for each in every]
    features, noise = np.vstack([each.features for each in every]), np.concatenate([each.noise for each in every])
    call, shows = np.repeat(np.arange(len(every)), sizes), np.repeat([each.shows for each in every], sizes)
    kernel, in_doubt = (features @ features.T).astype(np.float64), shows & (call < len(calls))

    def weights(kept: np.ndarray) -> np.ndarray:
        own, trust = kernel[np.ix_(kept, kept)], np.ones(kept.sum())
        for _ in range(ROUNDS):
            # A call's marked pieces share the trust of one, and the likelier take more of it each round.
            share = trust / np.bincount(call[kept], trust)[call[kept]]
            ridge = np.diag(noise[kept] / np.where(in_doubt[kept], share, 1))
            dual = scipy.linalg.solve(own + ridge, shows[kept].astype(float), assume_a="pos", check_finite=False)
            trust = np.exp(SHARPNESS * np.clip(own @ dual, -1, 1))
        return dual.astype(np.float32) @ features[kept]

    # Dealt out by kind, so that no fold takes all of one.
    fold = np.full(len(every), -1)
    fold[np.argsort([each.shows for each in calls], kind="stable")] = np.arange(len(calls)) % FOLDS
    without = [weights(fold[call] != number) for number in range(min(FOLDS, len(calls)))]
    return weights(call >= 0), [without[number] for number in fold[: len(calls)]]


def _hardest(calls: Sequence[Rows], given: Sequence[Rows]) -> list[Rows]:
    sizes = np.array([len(each.features) for each in calls])
    if sizes.sum() <= MOST_ROWS:
        return list(calls)
    most = max((n for n in range(MOST_ROWS) if np.minimum(sizes, n).sum() <= MOST_ROWS), default=0)

    def typical(kind: bool) -> np.ndarray:
        alike = [each for each in calls if each.shows == kind] or [each for each in given if each.shows == kind]
        return np.mean([each.features.mean(axis=0) for each in alike] or [0 * calls[0].features[0]], axis=0)

    shown, absent = typical(True), typical(False)
    kept = [
        np.lexsort((-each.features @ (shown - absent), each.noise))[: max(most, FEWEST_OF_A_CALL)] for each in calls
    ]
    return [Rows(each.features[rows], each.shows, each.noise[rows]) for each, rows in zip(calls, kept, strict=True)]
