"""The tone of the caller's words. It is no measure of satisfaction."""

from scoring.judge.evidence import Evidence
from scoring.judge.metrics.metric import Metric
from scoring.judge.mood import NEUTRAL_BAND, overall_tone, sentiment_of
from scoring.judge.text import quoted
from scoring.judge.verdicts import Measurement


def sentiment(evidence: Evidence) -> Measurement:
    if not evidence.moods:
        return Measurement(reason="The caller said nothing.")
    if evidence.is_foreign:
        return Measurement(reason="Tone is measured in English only, and this call is in another language.")
    tone = overall_tone(evidence.moods)
    negative = [mood for mood in evidence.moods if mood.tone < -NEUTRAL_BAND]
    reason = f"The caller's words were {sentiment_of(evidence.moods)} overall."
    if negative:
        worst = min(negative, key=lambda mood: mood.tone)
        reason += f" The most negative were {quoted(worst.annoyed_words or evidence.call.turns[worst.turn].text)}."
    return Measurement(score=50 + 50 * tone, value=round(tone, 3), reason=reason, turns=tuple(m.turn for m in negative))


METRIC = Metric(measure=sentiment)
