"""What a score says of a call, going by scores that were held out from learning, and where it allows a yes or a no."""

from dataclasses import dataclass

import numpy as np
import scipy

# Of a logistic curve over standardised scores. The priors keep a few lucky scores from making a steep one.
SLOPES, SLOPE_SPREAD = np.linspace(0, 12, 25), 4
MIDDLES, MIDDLE_SPREAD = np.linspace(-1, 1, 21), 0.3
PLACES = np.linspace(-3, 3, 301)
SURE, SURE_OF_FEW = 0.7, 0.62


@dataclass(frozen=True)
class Chances:
    """For each of some rising scores, the chance that a call with it shows the behaviour."""

    scores: np.ndarray
    chances: np.ndarray
    sure: float

    def of(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.scores, self.chances)

    @property
    def cuts(self) -> tuple[float, float] | None:
        """The score under which it is no, and that from which it is yes. None if the scores do not tell them apart."""
        no, yes = self.scores[self.chances <= 1 - self.sure], self.scores[self.chances >= self.sure]
        return (float(no[-1]), float(yes[0])) if len(no) and len(yes) else None


def chances(scores: np.ndarray, shown: np.ndarray) -> Chances:
    middle, spread = (scores[shown].mean() + scores[~shown].mean()) / 2, scores.std()
    sure = max(SURE, SURE_OF_FEW + 1 / len(scores))
    if not spread:
        return Chances(np.array([middle]), np.array([0.5]), sure)
    slopes, middles = SLOPES[:, None, None], MIDDLES[None, :, None]
    margins = np.where(shown, 1, -1) * slopes * ((scores - middle) / spread - middles)
    fits = scipy.special.log_expit(margins).sum(axis=2, keepdims=True)
    belief = fits - (slopes / SLOPE_SPREAD) ** 2 / 2 - (middles / MIDDLE_SPREAD) ** 2 / 2
    belief = np.exp(belief - belief.max())
    chance = (belief * scipy.special.expit(slopes * (PLACES - middles))).sum(axis=(0, 1)) / belief.sum()
    return Chances(middle + spread * PLACES, chance, sure)
