"""Follows a conversation, to tell what each number in it is from what was asked and what it is called."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence

from cohorts.calls.masking import cards
from cohorts.calls.masking.cues import ASKS, OTHER_NUMBERS, SECRETS, Cue, Topic, read_cues
from cohorts.calls.masking.numbers import Line, Number
from cohorts.calls.masking.requests import AGENT, DATES, LONGEST_ASIDE, TURNS_TO_WAIT, AskedSecret, Request
from cohorts.calls.masking.words import other_words

OF_A_CARD = (Topic.CARD, Topic.PAYMENT, Topic.CODE)
GOES_ON = re.compile(
    r"\b(?:next|rest|remaining|after|again|repeat|go on|continue|carry on|last|sorry|pardon|catch|ready|there|correct"
    r"|slow(?:ly|er)|see|digits?|that (?:all|it|right)|find)\b"
)
OPEN_QUESTION = re.compile(r"(?:^\W*|, |\b(?:and|so|now|then|for|on|at) )(?:what|which|when|where|who|how)\b")
SENTENCE = re.compile(r"[^.?!]+[.?!]?")
NAMED_AFTERWARDS = re.compile(r"[ ,]*(?:(?:is|that's|for|as) (?:the|my|his|her) (?:\w+ )?)?")
# A card that was spoken of stays the subject for this many turns, or characters of one long text.
SUBJECT_TURNS, SUBJECT_REACH = 8, 300


class Listener:
    def __init__(self, *, birth_dates: bool, has_speakers: bool) -> None:
        self.birth_dates, self.has_speakers = birth_dates, has_speakers
        self.requests: dict[Topic, Request] = {}
        self.found: list[AskedSecret] = []
        self.subject: Topic | None = None
        self.subject_turn = 0
        # Who last asked for a number that is no secret, and in which turn it was last being given.
        self.other_asker: str | None = None
        self.other_turn = 0
        self.unclaimed: dict[str, deque[Number]] = defaultdict(lambda: deque(maxlen=cards.LONGEST))

    def findings(self, lines: Sequence[Line]) -> list[AskedSecret]:
        for line in lines:
            self._hear(line)
        self._close(list(self.requests))
        return self.found

    def _hear(self, line: Line) -> None:
        self._close([topic for topic, request in self.requests.items() if request.has_lapsed(line)])
        if line.turn - self.subject_turn > SUBJECT_TURNS:
            self.subject = None
        cues = [
            cue._replace(topic=Topic.IDENTIFIER) if cue.topic is Topic.BIRTH and not self.birth_dates else cue
            for cue in read_cues(line, subject=self.subject, taking_card=Topic.CARD in self.requests)
        ]
        if not (cues or line.numbers or self.requests or self.other_asker):
            return
        is_sensitive = any(cue.topic in (*SECRETS, Topic.PAYMENT) for cue in cues)
        if is_sensitive or line.turn - self.other_turn > 2:
            self.other_asker = None
        self._read_in_order(line, cues)
        for topic in DATES:
            if topic in self.requests:
                self.requests[topic].offer_words(line)
        if (self.requests or self.other_asker) and line.speaker == AGENT:
            self._follow_question(line, cues)
        if not is_sensitive and any(_asks_for_another_number(line, cue) for cue in cues):
            self.other_asker, self.other_turn = line.speaker, line.turn

    def _follow_question(self, line: Line, cues: list[Cue]) -> None:
        """A question about something else ends the wait for an answer to the last one."""
        is_named = any(cue.topic not in (Topic.AMOUNT, Topic.PAYMENT) and cue.asks for cue in cues)
        question = _new_question(line, cues)
        if not (is_named or question):
            return
        self.other_asker = None
        # "Do you see it?" helps a caller who is still looking. Only "Which room?" moves on from them.
        moves_on = is_named or OPEN_QUESTION.search(question)
        asked_again = {cue.topic for cue in cues if not cue.is_marker}
        done = [topic for topic, request in self.requests.items() if moves_on or request.is_whole]
        self._close([topic for topic in done if topic not in asked_again])

    def _read_in_order(self, line: Line, cues: list[Cue]) -> None:
        waiting, mentions = deque(cues), deque(cue for cue in cues if cue.topic in OF_A_CARD and cue.is_sure)
        was_subject = self.subject is Topic.PAYMENT and self.other_asker is None
        answers_other = self.other_asker not in (None, line.speaker)
        label: Topic | None = Topic.IDENTIFIER if answers_other else None
        place, previous = 0, None
        for number in line.numbers:
            while waiting and waiting[0].start < number.start:
                cue = waiting.popleft()
                self._note(line, cue, previous)
                label, place = cue.topic, cue.end
            if number.start < place:
                continue
            while mentions and mentions[0].end < number.start - SUBJECT_REACH:
                mentions.popleft()
            is_named = bool(mentions) and mentions[0].start < number.end + SUBJECT_REACH
            if label in (*OTHER_NUMBERS, Topic.AMOUNT) and not line.links(place, number.start):
                label = None
            self._place(number, label, named_card=is_named, mentioned=is_named or was_subject)
            if answers_other and label is Topic.IDENTIFIER:
                self.other_turn = line.turn
            place, previous = number.end, number
        for cue in waiting:
            self._note(line, cue, previous)

    def _note(self, line: Line, cue: Cue, previous: Number | None) -> None:
        if cue.topic in (Topic.CARD, Topic.PAYMENT, Topic.DOCUMENT):
            self.subject = Topic.DOCUMENT if cue.topic is Topic.DOCUMENT else Topic.PAYMENT
            self.subject_turn = line.turn
        if cue.topic not in SECRETS:
            return
        if (request := self.requests.get(cue.topic)) and not self.has_speakers and not cue.is_marker:
            self._close([cue.topic])
            request = None
        if request is None:
            request = self.requests[cue.topic] = Request(line, cue)
        if cue.is_marker:
            request.settle(line, cue.end)
            return
        # "It's 123 on the back" names the number after giving it.
        if previous and cue.topic not in DATES and NAMED_AFTERWARDS.fullmatch(line.lower, previous.end, cue.start):
            late = Request(line, cue._replace(end=previous.start - 2))
            if "," not in line.lower[previous.end : cue.start] and late.offer(previous):
                self.found += late.findings()
        request.renew(line, cue)

    def _place(self, number: Number, label: Topic | None, *, named_card: bool, mentioned: bool) -> None:
        is_other = label in OTHER_NUMBERS
        if is_other and not named_card:
            return
        for part, is_card in cards.split_at_cards(number, mentioned=mentioned):
            if is_card:
                self._take_card([part])
            elif is_other or (label is Topic.AMOUNT and part.is_formatted):
                continue
            elif len(part.digits) >= 9 and (written := self._written_socials(part)):
                self.found += written
            elif (label is Topic.AMOUNT or not self._offer(part, label)) and (mentioned or self.has_speakers):
                self._try_with_earlier(part, mentioned=mentioned)

    def _offer(self, number: Number, label: Topic | None) -> bool:
        """Several secrets may be asked for at once. One that is whole leaves a number to those that are not."""
        is_taken = False
        for request in sorted(self.requests.values(), key=lambda each: (each.topic is not label, each.is_whole)):
            is_named_otherwise = label in SECRETS and request.topic is not Topic.CARD
            if not (is_taken and (request.is_whole or is_named_otherwise)):
                is_taken = request.offer(number) or is_taken
        return is_taken

    def _written_socials(self, number: Number) -> list[AskedSecret]:
        if Topic.SOCIAL in self.requests:
            return []
        written = cards.SOCIAL_AS_WRITTEN.finditer(number.line.lower, max(0, number.start - 1), number.end + 1)
        return [AskedSecret(Topic.SOCIAL, number.line, *each.span(), each[0].replace("-", "")) for each in written]

    def _try_with_earlier(self, number: Number, *, mentioned: bool) -> None:
        """A long call has enough numbers to pass the Luhn check by chance. In dictation, little else is said."""
        line, pieces = number.line, self.unclaimed[number.line.speaker]
        if (len(number.digits) < 3 and not line.is_terse) or number.is_measure or number.is_formatted:
            return
        if pieces and not _is_close(pieces[-1], number):
            pieces.clear()
        pieces.append(number)
        if card := cards.card_in_pieces(list(pieces), mentioned=mentioned):
            self._take_card(card)
            pieces.clear()

    def _take_card(self, pieces: Sequence[Number]) -> None:
        last = pieces[-1]
        self.found += [AskedSecret.of(Topic.CARD, piece) for piece in pieces]
        self._note(last.line, Cue(Topic.CARD, last.start, last.end, is_marker=True), None)

    def _close(self, topics: list[Topic]) -> None:
        for topic in topics:
            self.found += self.requests.pop(topic).findings()


def _new_question(line: Line, cues: list[Cue]) -> str:
    """The line's last question, unless it is a read-back or a prompt to go on."""
    question = next((each for each in reversed(SENTENCE.findall(line.lower)) if ASKS.search(each)), "")
    goes_on = GOES_ON.search(question) or any(cue.topic is Topic.PAYMENT and cue.asks for cue in cues)
    return "" if goes_on or not other_words(ASKS.sub("", question)) else question


def _asks_for_another_number(line: Line, cue: Cue) -> bool:
    is_numbered = cue.topic is Topic.DOCUMENT and line.lower.startswith((" number", " id"), cue.end)
    is_answered = bool(line.numbers) and line.numbers[-1].start > cue.end
    return (cue.topic is Topic.IDENTIFIER or is_numbered) and cue.asks and not is_answered


def _is_close(before: Number, after: Number) -> bool:
    if before.line is after.line:
        return after.line.links(before.end, after.start, others=3)
    aside = len(before.line.text) - before.end + after.start
    return after.line.turn - before.line.turn <= TURNS_TO_WAIT and aside <= LONGEST_ASIDE
