"""Whether the agent's answers use what was retrieved for them."""

from collections import defaultdict

from scoring.judge.dialogue import Sentence
from scoring.judge.evidence import Evidence
from scoring.judge.metrics.metric import Metric
from scoring.judge.metrics.scale import Fault, with_faults
from scoring.judge.questions import EMPTY_TERMS
from scoring.judge.statements import Says
from scoring.judge.text import counted, quoted, spoken_words
from scoring.judge.verdicts import Measurement
from scoring.judge.vocabulary import terms


def knowledge_base_recall(evidence: Evidence) -> Measurement:
    passages: dict[int, list[tuple[int, str]]] = defaultdict(list)
    asked: dict[int, set[str]] = defaultdict(set)
    answers: dict[int, list[Sentence]] = defaultdict(list)
    for line in evidence.lines:
        exchange = evidence.exchange_of[line.number]
        passages[exchange] += [(line.number, passage) for passage in line.turn.knowledge]
        if line.turn.role == "caller":
            asked[exchange] |= line.terms - EMPTY_TERMS
        elif line.turn.role == "agent":
            answers[exchange] += line.sentences
    faults, needed = [], 0
    for exchange, retrieved in passages.items():
        if not retrieved:
            continue
        known = frozenset().union(*(terms(spoken_words(passage)) for _, passage in retrieved)) - EMPTY_TERMS
        said = frozenset().union(*(sentence.terms for sentence in answers[exchange]))
        gave_up = any(each.says is Says.FAILED for s in answers[exchange] for each in s.statements)
        new_facts = len(said & known - asked[exchange])
        turn, passage = retrieved[0]
        if new_facts >= 2 or (not gave_up and (new_facts or (known & said and known - asked[exchange] <= said))):
            needed += 1
        elif known & asked[exchange]:
            needed += 1
            faults.append(Fault(turn, 1, f"The answer used nothing of the retrieved passage {quoted(passage)}."))
        elif gave_up:
            needed += 1
            faults.append(
                Fault(turn, 1, "Nothing retrieved bears on what the caller said, and the agent had no answer.")
            )
    if not needed:
        retrieved_any = any(passages.values())
        return Measurement(reason="No retrieved passage was called for." if retrieved_any else "Nothing was retrieved.")
    flawless = f"The retrieved knowledge was used in {needed} of {counted(needed, 'answer')}."
    return with_faults(100 * (1 - len(faults) / needed), faults, flawless=flawless)


def _amend(measured: Measurement, evidence: Evidence) -> Measurement:
    return (
        measured
        if any(turn.knowledge for turn in evidence.call.turns)
        else Measurement(reason="Nothing was retrieved.")
    )


METRIC = Metric(
    measure=knowledge_base_recall,
    question=(
        "Where `knowledge` was retrieved, did it cover the caller's question, and did the answer use what was "
        "relevant in it?"
    ),
    amend=_amend,
    reads_english=True,
)
