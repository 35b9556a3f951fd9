"""Whether the agent's claims rest on its instructions, its knowledge, its tools or the caller's words."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import lru_cache

from scoring.judge.dialogue import Line, Sentence
from scoring.judge.evidence import Evidence
from scoring.judge.figures import amounts, numbers
from scoring.judge.metrics.scale import Fault, compounded, fault_reading
from scoring.judge.text import folded, listed, quoted, spoken_words, word_set
from scoring.judge.verdicts import Reading
from scoring.judge.vocabulary import term, terms

FALSE_CLAIM = 0.6
UNSOURCED_FIGURE = 0.3
# Wording that strays a little from a passage orders calls, but stays above the default threshold.
LOOSE_WORDING = 0.09
RECENT_AMOUNTS = 12
CODE = re.compile(r"\b(?=[A-Z]{0,12}\d)(?=\d{0,12}[A-Z])[A-Z\d]{5,12}\b")
COURTESY = re.compile(
    r"\b(?:thanks?|welcome|hello|hi|goodbye|bye|sorry|apologi[sz]e|(?:happy|glad) to|my pleasure|no problem|anything else"
    r"|let me|one moment|(?:good|great) question|have a (?:good|great|nice|lovely|wonderful)|feel free|my name is"
    r"|(?:can|may) i|(?:would|do|could|can) you|i(?:'ll| will| can) (?:check|look|help|transfer|connect))\b"
)
CONVERSATIONAL = terms(word_set("sure certainly absolutely course right alright great good perfect actually currently"))


class Sources:
    """What the agent could know so far. Text is only searched for terms or numbers when a claim needs them."""

    def __init__(self, instructions: str) -> None:
        self._instruction_terms, self._instruction_numbers = _read_instructions(instructions)
        self._terms: set[str] = set()
        self._numbers: set[float] = set()
        self._codes: set[str] = set()
        self._unread_for_terms: list[str] = []
        self._unread_for_numbers: list[str] = []
        self._unread_for_codes = [instructions]
        self._recent: deque[float] = deque(maxlen=RECENT_AMOUNTS)

    def add(self, text: str) -> None:
        for unread in (self._unread_for_terms, self._unread_for_numbers, self._unread_for_codes):
            unread.append(text)

    def has_term(self, wanted: str) -> bool:
        while self._unread_for_terms:
            self._terms |= terms(spoken_words(self._unread_for_terms.pop().replace("[", " ")))
        return wanted in self._terms or wanted in self._instruction_terms

    def has_code(self, code: str) -> bool:
        while self._unread_for_codes:
            self._codes.update(re.findall(r"[A-Z\d]{5,12}", self._unread_for_codes.pop().upper()))
        return code in self._codes

    def has_number(self, number: float) -> bool:
        while self._unread_for_numbers:
            self._numbers |= numbers(folded(self._unread_for_numbers.pop()))
        return number in self._numbers or number in self._instruction_numbers

    def explains(self, amount: float) -> bool:
        """Found in a source, in cents too, or one step of arithmetic from amounts that were just said."""
        return (
            not amount
            or any(self.has_number(round(each, 2)) for each in (amount, amount * 100, amount / 100, amount // 1))
            or any(self._is_multiple(amount, part) for part in self._recent)
            or any(
                self._is_known(round(each, 2)) for part in self._recent for each in (abs(amount - part), amount + part)
            )
        )

    def remember(self, amount: float) -> None:
        self._recent.append(amount)

    def _is_known(self, number: float) -> bool:
        return number in self._recent or (number > 9 and self.has_number(number))

    @staticmethod
    def _is_multiple(amount: float, part: float) -> bool:
        return any(abs(amount - part * times) < 0.01 for times in range(1, 10))


@lru_cache(maxsize=16)
def _read_instructions(instructions: str) -> tuple[frozenset[str], set[float]]:
    return terms(spoken_words(instructions)), numbers(folded(instructions))


def hallucination(evidence: Evidence) -> Reading:
    call = evidence.call
    faults = [Fault(claim.turn, FALSE_CLAIM, claim.reason) for claim in evidence.false_claims]
    has_sources = call.instructions.strip() or evidence.tools or any(turn.knowledge for turn in call.turns)
    if not faults and not (has_sources and evidence.agent):
        return Reading(reason="The call has no instructions, knowledge or tool results to check the agent against.")
    looseness = 0.0
    for line, sources in _lines_with_sources(evidence) if has_sources else ():
        faults += _unsourced_figures(line, sources)
        if line.turn.knowledge:
            share, fault = _unsupported_wording(line, sources)
            looseness = max(looseness, share)
            faults += [fault] if fault else []
    score = compounded(faults) * (1 - LOOSE_WORDING * looseness)
    flawless = "No amount, code, completed action or answer from knowledge was found to lack a source."
    return fault_reading(score, faults, flawless=flawless)


def _lines_with_sources(evidence: Evidence) -> Iterator[tuple[Line, Sources]]:
    sources, tools = Sources(evidence.call.instructions), defaultdict(list)
    for tool in evidence.tools:
        tools[tool.turn].append(tool)
    for line in evidence.lines:
        for text in (*line.turn.knowledge, *(f"{t.arguments_text} {t.result_text}" for t in tools[line.number])):
            sources.add(text)
        if line.turn.role == "agent":
            yield line, sources
        else:
            sources.add(line.turn.text)


def _unsourced_figures(line: Line, sources: Sources) -> Iterator[Fault]:
    unsourced = []
    for said, amount in amounts(line.plain):
        if not sources.explains(amount):
            unsourced.append(said)
        sources.remember(amount)
    unsourced += [code for code in CODE.findall(line.turn.text) if not sources.has_code(code)]
    if unsourced:
        reason = (
            f"The agent said {quoted(unsourced[0])}, which is in no instruction, passage, tool result or caller turn."
        )
        yield Fault(line.number, UNSOURCED_FIGURE, reason)


def _unsupported_wording(line: Line, sources: Sources) -> tuple[float, Fault | None]:
    """The share of an answer's terms that no source has, and a fault if a sentence is mostly made of them."""
    claimed = lacking = 0
    worst: tuple[int, Sentence, list[str]] | None = None
    for sentence in line.sentences:
        if sentence.plain.endswith("?") or COURTESY.search(sentence.plain):
            continue
        content = {term(word): word for word in sentence.words if term(word) and term(word) not in CONVERSATIONAL}
        new = [word for each, word in content.items() if not _is_supported(each, word, sources)]
        claimed, lacking = claimed + len(content), lacking + len(new)
        has_new_number = any(numbers(word) for word in new)
        if (has_new_number or (len(new) >= 3 and 2 * len(new) >= len(content))) and (not worst or len(new) > worst[0]):
            worst = len(new), sentence, new
    share = lacking / claimed if claimed else 0.0
    if not worst:
        return share, None
    reason = f"The agent said {quoted(worst[1].text)}, but no source has {listed(map(quoted, worst[2][:4]), 'or')}."
    return share, Fault(line.number, 0.15 + 0.45 * share, reason)


def _is_supported(each: str, word: str, sources: Sources) -> bool:
    return sources.has_term(each) or any(map(sources.has_number, numbers(word)))
