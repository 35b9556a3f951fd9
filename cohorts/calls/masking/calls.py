"""Masks each part of a call: its speech as a conversation, its data by the fields' names, and the rest as text."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeVar

from pydantic_core import to_json

from cohorts.calls.masking import contacts, fields, screen
from cohorts.calls.masking.conversation import Listener
from cohorts.calls.masking.cues import SECRETS
from cohorts.calls.masking.echoes import KnownSecrets
from cohorts.calls.masking.numbers import Line
from cohorts.calls.masking.requests import AGENT, AskedSecret
from cohorts.calls.masking.words import count_digits, lowered
from cohorts.calls.transcript import MAX_NESTING, ToolCall, Transcript, Turn, Value

CALLER_LABELS = ("user", "caller", "customer", "human")
SPEAKER_LABEL = re.compile(rf"\b(?:(?P<agent>agent|assistant|ai|bot)|{'|'.join(CALLER_LABELS)})(?:\W{{0,3}}:|',) ")
# A marker can bring a number within reach of a cue. What is masked must come out of masking unchanged.
MOST_ROUNDS = 4
SHORTER_THAN_A_CARD = 10**12

SomeValue = TypeVar("SomeValue", bound=Value)


def mask_text(text: str, *, phones: bool = False, emails: bool = False, birth_dates: bool = False) -> str:
    return Masker(phones=phones, emails=emails, birth_dates=birth_dates).text(text)


# Every call of an agent carries the same long prompt.
_mask_instructions = lru_cache(maxsize=32)(mask_text)


def mask_call(call: Transcript, *, phones: bool = False, emails: bool = False, birth_dates: bool = False) -> Transcript:
    """The call with its sensitive values replaced, or the same object if it has none."""
    choices = {"phones": phones, "emails": emails, "birth_dates": birth_dates}
    for _ in range(MOST_ROUNDS):
        masked = Masker(**choices).call(call, instructions=_mask_instructions(call.instructions, **choices))
        if masked is call:
            break
        call = masked
    return call


class Masker:
    """For one call, so that a secret found in one part of it is known in the others."""

    def __init__(self, *, phones: bool, emails: bool, birth_dates: bool) -> None:
        self.phones, self.emails, self.birth_dates = phones, emails, birth_dates
        self.known = KnownSecrets()

    def call(self, call: Transcript, *, instructions: str) -> Transcript:
        versions = _lines_of(call.turns) if self._speech_needs_a_look(call.turns) else []
        found = [each for lines in versions for each in self._find(lines, has_speakers=True)]
        changes: dict[str, Any] = {"instructions": instructions}
        turns = call.turns
        if self._data_needs_a_look(call):
            turns = tuple(self._evidence(turn) if turn.tool_calls or turn.knowledge else turn for turn in turns)
            changes["disconnection_reason"] = self.text(call.disconnection_reason)[:255]
            changes["extracted"], changes["metadata"] = self.data(call.extracted), self.data(call.metadata)
        if found or self._reads_everything:
            turns = self._speech(turns, versions or _lines_of(turns), found)
        return _changed(call, turns=turns, **changes)

    def text(self, text: str, question: str = "") -> str:
        for _ in range(MOST_ROUNDS):
            if (masked := self._text_once(text, question)) == text:
                break
            text = masked
        return text

    def data(self, value: Any, name: str = "", *, of_card: bool = False, depth: int = 0) -> Any:
        if isinstance(value, dict):
            names = {key: fields.full_name(key, name, value) for key in value}
            of_card = (of_card and fields.names_a_card(name)) or any(map(fields.names_a_card, (name, *names.values())))
            return {
                self.text(key): self.data(part, names[key], of_card=of_card, depth=depth + 1)
                for key, part in value.items()
            }
        question = fields.question_for(name, of_card=of_card)
        if isinstance(value, list):
            return self._marker_for_parts(value, question) or [
                self.data(part, name, of_card=of_card, depth=depth + 1) for part in value
            ]
        if isinstance(value, str):
            return self._nested_json(value, name, depth) or self._value(value, question)
        if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e24 and value == int(value):
            if value < SHORTER_THAN_A_CARD and question in ("", fields.NO_SECRET) and not self._reads_everything:
                return value
            # As a number, a code has lost its leading zeros.
            written = f"{int(value):03}"
            return masked if (masked := self._value(written, question)) != written else value
        return value

    @property
    def _reads_everything(self) -> bool:
        return self.phones or self.emails or bool(self.known.values)

    def _speech_needs_a_look(self, turns: Sequence[Turn]) -> bool:
        said = [(t.role, f"{t.text} {t.reference_text}" if t.reference_text else t.text) for t in turns]
        return screen.speech_needs_a_look(said, birth_dates=self.birth_dates)

    def _data_needs_a_look(self, call: Transcript) -> bool:
        tools = [(tool.name, tool.arguments, tool.result) for turn in call.turns for tool in turn.tool_calls]
        passages = [passage for turn in call.turns for passage in turn.knowledge]
        data = to_json([tools, passages, call.disconnection_reason, call.extracted, call.metadata]).decode()
        return self._needs_a_look(data.replace("\\n", "\n").replace("\\", "").lower())

    def _needs_a_look(self, lower_text: str) -> bool:
        if self._reads_everything or screen.text_needs_a_look(lower_text, birth_dates=self.birth_dates):
            return True
        is_dialogue = any(word in lower_text for word in CALLER_LABELS) and SPEAKER_LABEL.search(lower_text)
        return bool(is_dialogue) and count_digits(lower_text) >= screen.FEWEST_DIGITS_UNASKED

    def _find(self, lines: Sequence[Line], *, has_speakers: bool) -> list[AskedSecret]:
        found = Listener(birth_dates=self.birth_dates, has_speakers=has_speakers).findings(lines)
        self.known.add(found)
        return found

    def _masked_lines(self, lines: Sequence[Line], found: list[AskedSecret]) -> dict[Line, str]:
        by_line = defaultdict(list)
        for finding in (*found, *self.known.echoes(lines, found)):
            by_line[finding.line].append(finding)
        texts = {}
        for line in lines:
            in_order = sorted(by_line[line], key=lambda each: (each.start, SECRETS.index(each.topic)))
            texts[line] = self._contacts(line.with_markers((f.start, f.end, f.topic.value) for f in in_order))
        return texts

    def _contacts(self, text: str) -> str:
        text = contacts.mask_emails(text) if self.emails else text
        return contacts.mask_phones(text) if self.phones else text

    def _speech(self, turns: Sequence[Turn], versions: list[list[Line]], found: list[AskedSecret]) -> tuple[Turn, ...]:
        texts = self._masked_lines(list(dict.fromkeys(line for lines in versions for line in lines)), found)
        return tuple(
            _changed(turn, text=texts[heard], reference_text=turn.reference_text and texts[said])
            for turn, heard, said in zip(turns, versions[0], versions[-1], strict=True)
        )

    def _evidence(self, turn: Turn) -> Turn:
        knowledge = tuple(map(self.text, turn.knowledge))
        return _changed(turn, tool_calls=tuple(map(self._tool, turn.tool_calls)), knowledge=knowledge)

    def _tool(self, tool: ToolCall) -> ToolCall:
        name = fields.words_of(tool.name[: fields.LONGEST_NAME])
        # A result in prose reports on the tool's work, and is no answer to its name.
        is_prose = isinstance(tool.result, str) and not tool.result.isdecimal() and tool.result[:1] not in "{["
        result = self.data(tool.result, "" if is_prose else name)
        return _changed(tool, arguments=self.data(tool.arguments, name), result=result)

    def _text_once(self, text: str, question: str) -> str:
        lower = lowered(text)
        has_numbers = question or count_digits(lower)
        if not (has_numbers and self._needs_a_look(f"{question}\n{lower}")):
            return self._contacts(text)
        # A transcript that is kept as one string is a conversation too.
        labels = list(SPEAKER_LABEL.finditer(lower))
        starts = [0, *(label.end() for label in labels)]
        speakers = ["", *(AGENT if label["agent"] else "caller" for label in labels)]
        ends = [*(label.start() for label in labels), len(text)]
        lines = [Line(turn, speakers[turn], text[start : ends[turn]]) for turn, start in enumerate(starts)]
        asked = [Line(-1, AGENT, question)] if question else []
        texts = self._masked_lines(lines, self._find(asked + lines, has_speakers=bool(labels)))
        return "".join(
            texts[line] + text[end:start]
            for line, end, start in zip(lines, ends, [*starts[1:], len(text)], strict=True)
        )

    def _value(self, text: str, question: str) -> str:
        if question != fields.NO_SECRET and (topic := self.known.values.get(text)):
            return topic.value
        return self.text(text, question)

    def _marker_for_parts(self, parts: list[Any], question: str) -> str | None:
        """A secret may come as a list of its groups or digits."""
        if 1 < len(parts) <= 19 and all(isinstance(part, str | int) and len(str(part)) <= 8 for part in parts):
            joined = " ".join(map(str, parts))
            if (masked := self.text(joined, question)) != joined and masked in {topic.value for topic in SECRETS}:
                return masked
        return None

    def _nested_json(self, text: str, name: str, depth: int) -> str | None:
        """Tools often take and return JSON as a string. It is written anew only if something in it is masked."""
        if not text.startswith(("{", "[")) or depth >= MAX_NESTING:
            return None
        try:
            value = json.loads(text)
            masked = self.data(value, name, depth=depth + 1)
        except (ValueError, RecursionError):
            return None
        return text if masked == value else json.dumps(masked, ensure_ascii=False)


def _lines_of(turns: Sequence[Turn]) -> list[list[Line]]:
    """What was heard and, where a call has it, what was really said."""
    heard = [Line(number, turn.role, turn.text) for number, turn in enumerate(turns)]
    if not any(turn.reference_text for turn in turns):
        return [heard]
    pairs = zip(heard, turns, strict=True)
    return [heard, [Line(line.turn, line.speaker, t.reference_text) if t.reference_text else line for line, t in pairs]]


def _changed(value: SomeValue, **changes: Any) -> SomeValue:
    changes = {name: new for name, new in changes.items() if new != getattr(value, name)}
    return value.model_copy(update=changes) if changes else value
