"""What the offline judge has learned of one criterion, and the verdict that this gives a call."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from pydantic import ConfigDict

from scoring.judge.dialogue import Dialogue
from scoring.judge.evidence import Evidence
from scoring.judge.language import is_mostly_english
from scoring.judge.offline.features import Features, Piece, encode, pieces_of
from scoring.judge.offline.vectors import SentenceModel
from scoring.judge.text import quoted
from scoring.judge.verdicts import Decision, Frozen, JudgesVerdict, Suggestion, Verdict

MOST_CITED = 3
STATES = {"pass": "met", "fail": "broken", "not_applicable": "not applicable"}


class Sign(Frozen):
    """What shows one verdict in a speaker's turns. A call scores as its highest piece, and is unsure between cuts."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    verdict: Verdict
    role: str
    weights: bytes
    absent_below: float
    shown_from: float

    @cached_property
    def vector(self) -> np.ndarray:
        return np.frombuffer(self.weights, dtype="<f2").astype(np.float32)

    def ranked(self, call: Features) -> tuple[np.ndarray, np.ndarray]:
        """The places of the speaker's pieces and their scores, highest first."""
        places = call.of(self.role)
        scores = call.scores(self.vector)[places]
        order = np.argsort(-scores, kind="stable")
        return places[order], scores[order]

    def score(self, call: Features) -> float:
        return float(self.ranked(call)[1].max(initial=-np.inf))


class Learned(Frozen):
    """The first sign that a call shows gives its verdict. With none of them, it gets `otherwise`."""

    signs: tuple[Sign, ...]
    otherwise: JudgesVerdict
    # People seldom contradicted the untaught judge, so that is still worth asking.
    defers: bool = False

    def outcome(self, score_of: Callable[[Sign], float]) -> tuple[JudgesVerdict, Sign | None]:
        """The verdict, with the sign that the call shows or comes near to."""
        for sign in self.signs:
            if (score := score_of(sign)) >= sign.absent_below:
                return sign.verdict if score >= sign.shown_from else "unsure", sign
        return self.otherwise, None


class EncodedCall:
    """A call's features, made when the first taught criterion asks and shared by the rest."""

    def __init__(self, evidence: Evidence, load: Callable[[], SentenceModel]) -> None:
        self.evidence, self.load = evidence, load

    @cached_property
    def pieces(self) -> Sequence[Piece]:
        return pieces_of(self.evidence)

    @cached_property
    def features(self) -> Features:
        return Features(encode(self.pieces, self.load()))


def decide_as_taught(learned: Learned, call: EncodedCall) -> Decision:
    verdict, sign = learned.outcome(lambda sign: sign.score(call.features))
    if sign is None:
        return _when_absent(learned, call.evidence)
    places, scores = sign.ranked(call.features)
    cut = sign.absent_below if verdict == "unsure" else sign.shown_from
    cited = list(dict.fromkeys(call.pieces[place].turn for place in places[scores >= cut]))[:MOST_CITED]
    best, like = call.pieces[places[0]], f"like the turns that were marked as {STATES[sign.verdict]}"
    did = f"The agent used a tool ({best.text})" if best.is_tool else f"The {_speaker(best)} said {quoted(best.text)}"
    if verdict != "unsure":
        return Decision(verdict=verdict, reason=f"{did}, {like}.", turns=tuple(sorted(cited)))
    likelier = sign.verdict if 2 * scores[0] >= sign.absent_below + sign.shown_from else learned.otherwise
    suggestion: Suggestion = "pass" if likelier == "pass" else "fail" if likelier == "fail" else None
    reason = f"{did}, which is only somewhat {like}."
    return Decision(verdict="unsure", suggestion=suggestion, reason=reason, turns=tuple(sorted(cited)))


def _when_absent(learned: Learned, dialogue: Dialogue) -> Decision:
    if not all(is_mostly_english(dialogue.said_by(sign.role)) for sign in learned.signs):
        return Decision(verdict="unsure", reason="Some of the speech is not in English.")
    reason = f"Nothing is like the turns that were marked as {' or '.join(STATES[s.verdict] for s in learned.signs)}."
    if learned.otherwise == "unsure":
        reason += " The judge has not learned whether the criterion applies to such a call."
    return Decision(verdict=learned.otherwise, reason=reason)


def _speaker(piece: Piece) -> str:
    return "third party" if piece.role == "other" else piece.role
