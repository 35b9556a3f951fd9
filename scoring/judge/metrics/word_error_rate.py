"""How much of what was said the transcript got wrong."""

from collections.abc import Mapping

from rapidfuzz.distance import Levenshtein

from cohorts.calls.transcript import Transcript
from scoring.judge.evidence import Evidence
from scoring.judge.metrics.metric import Metric
from scoring.judge.text import counted, spoken_words
from scoring.judge.verdicts import Measurement


def word_error_rate(evidence: Evidence) -> Measurement:
    call, corrections = evidence.uncorrected, evidence.corrections
    references = _references(call, corrections)
    if not references:
        return Measurement(reason="No turn has a reference text or a correction to compare with.")
    words = errors = 0
    wrong_turns = []
    for number, reference in references.items():
        said, heard = spoken_words(reference), spoken_words(call.turns[number].text)
        words += len(said)
        if said != heard:
            errors += Levenshtein.distance(said, heard)
            wrong_turns.append(number)
    if not words and not errors:
        return Measurement(reason="The turns that have a reference hold no words.")
    counts = any(turn.reference_text is not None for turn in call.turns)
    rate = errors / max(words, 1)
    return Measurement(
        score=100 * (1 - rate),
        value=round(rate, 4),
        reason=f"{rate:.1%} of words were misheard: {counted(errors, 'error')} in {counted(words, 'reference word')}."
        + ("" if counts else " Only corrected calls have this rate, so it is not part of the score."),
        counts=counts,
        turns=tuple(wrong_turns),
    )


def _references(call: Transcript, corrections: Mapping[int, str]) -> dict[int, str]:
    references = {}
    for number, turn in enumerate(call.turns):
        if number in corrections:
            references[number] = corrections[number]
        elif turn.reference_text is not None:
            references[number] = turn.reference_text
        elif corrections and turn.role == "caller":
            references[number] = turn.text
    return references


METRIC = Metric(measure=word_error_rate, unit="{:.1%} of words misheard")
