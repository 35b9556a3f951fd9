"""An LLM's answer, checked against the real prompt. An edit that does not hold is never shown as one."""

import re
from collections.abc import Iterable

from pydantic import BaseModel, Field

from scoring.insights.fixes.brief import LONGEST_NEW, LONGEST_OLD, MOST_EDITS, Brief, Cause, EditAnswer, FixAnswer
from scoring.insights.prompt_diff import DiffLine, diff_lines
from scoring.judge.text import spoken_words, word_runs

CAUSES = {
    "missing_instruction": "An instruction is missing",
    "conflicting_instructions": "Two instructions conflict",
    "unclear_instruction": "An instruction is unclear",
    "tool": "A tool is at fault, not the prompt",
    "speech_recognition": "Speech recognition is at fault, not the prompt",
}
NOT_THE_PROMPT = ("tool", "speech_recognition")
COPIED_WORDS = 6


class Edit(BaseModel):
    why: str
    old_text: str = Field(description="As it stands in the prompt, where it occurs once.")
    new_text: str


class Advice(BaseModel):
    cause: Cause
    explanation: str
    edits: list[Edit]
    diff: list[DiffLine] = Field(description="The prompt with those edits, against the prompt without.")
    refused: list[str] = Field(description="Why other edits that the LLM proposed are not shown.")
    agent: str
    agent_version: str = Field(description="Whose prompt was read.")
    model: str

    @property
    def cause_label(self) -> str:
        return CAUSES[self.cause]


class RefusedEdit(Exception):
    pass


def checked(answer: FixAnswer, brief: Brief, *, model: str) -> Advice:
    prompt, refused = brief.prompt, []
    calls = [each.call for each in brief.failing + brief.passing]
    callers_words = _runs(turn.text for call in calls for turn in call.turns if turn.role != "agent") - _runs([prompt])
    places: dict[tuple[int, int], EditAnswer] = {}
    for edit in answer.edits if answer.cause not in NOT_THE_PROMPT else ():
        try:
            places[_place(edit, prompt, places, callers_words)] = edit
        except RefusedEdit as reason:
            refused.append(str(reason))
    edited = prompt
    for (start, end), edit in sorted(places.items(), reverse=True):
        edited = edited[:start] + edit.new_text.strip() + edited[end:]
    return Advice(
        cause=answer.cause,
        explanation=answer.explanation.strip(),
        edits=[
            Edit(why=edit.why, old_text=prompt[start:end], new_text=edit.new_text.strip())
            for (start, end), edit in sorted(places.items())
        ],
        diff=diff_lines(prompt, edited),
        refused=list(dict.fromkeys(refused)),
        agent=calls[0].agent,
        agent_version=calls[0].agent_version,
        model=model,
    )


def _place(
    edit: EditAnswer, prompt: str, taken: Iterable[tuple[int, int]], callers_words: set[tuple[str, ...]]
) -> tuple[int, int]:
    """Where its old text stands. A model that gets only the spaces and line breaks wrong has still found it."""
    taken, old = list(taken), edit.old_text.split()
    if len(taken) == MOST_EDITS or len(edit.old_text) > LONGEST_OLD or len(edit.new_text) > LONGEST_NEW:
        raise RefusedEdit("It was no small change.")
    if old == edit.new_text.split():
        raise RefusedEdit("It changed nothing.")
    found = [match.span() for match in re.finditer(r"\s+".join(map(re.escape, old)), prompt)] if old else []
    if not found:
        raise RefusedEdit("The text that it would replace is not in the prompt.")
    if len(found) > 1:
        raise RefusedEdit("The text that it would replace is in the prompt more than once.")
    if any(start < found[0][1] and found[0][0] < end for start, end in taken):
        raise RefusedEdit("It overlapped another edit.")
    if _runs([edit.new_text]) & callers_words:
        # Such a rule fits one call, and is also how a caller would get their own words into the prompt.
        raise RefusedEdit("It copied a caller's words.")
    return found[0]


def _runs(texts: Iterable[str]) -> set[tuple[str, ...]]:
    return {run for text in texts for run in word_runs(spoken_words(text), COPIED_WORDS)}
