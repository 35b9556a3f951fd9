"""Where scores that were held out from learning allow a yes or a no to be given."""

import numpy as np
import scipy

# Of a logistic curve over standardised scores. The priors keep a few lucky scores from making a steep one.
SLOPES, SLOPE_SPREAD = np.linspace(0, 12, 25), 4
MIDDLES, MIDDLE_SPREAD = np.linspace(-1, 1, 21), 0.3
PLACES = np.linspace(-3, 3, 301)
SURE, SURE_OF_FEW = 0.7, 0.62


def cuts(scores: np.ndarray, shown: np.ndarray) -> tuple[float, float] | None:
    """The score under which it is no, and that from which it is yes. None if the scores do not tell the two apart."""
    middle, spread = (scores[shown].mean() + scores[~shown].mean()) / 2, scores.std()
    if not spread:
        return None
    slopes, middles = SLOPES[:, None, None], MIDDLES[None, :, None]
    margins = np.where(shown, 1, -1) * slopes * ((scores - middle) / spread - middles)
    fits = scipy.special.log_expit(margins).sum(axis=2, keepdims=True)
    belief = fits - (slopes / SLOPE_SPREAD) ** 2 / 2 - (middles / MIDDLE_SPREAD) ** 2 / 2
    belief = np.exp(belief - belief.max())
    chance = (belief * scipy.special.expit(slopes * (PLACES - middles))).sum(axis=(0, 1)) / belief.sum()
    sure = max(SURE, SURE_OF_FEW + 1 / len(scores))
    no, yes = PLACES[chance <= 1 - sure], PLACES[chance >= sure]
    return (float(middle + spread * no[-1]), float(middle + spread * yes[0])) if len(no) and len(yes) else None
