"""How the agent's prompt differs between two sides. Each call holds a copy, often with its variables filled in."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from pydantic import BaseModel, Field

from cohorts.calls.models import Call
from scoring.insights.prompt_diff import DiffLine, diff_lines

PROMPTS_READ = 7
SHORTEST_VALUE, MOST_VARIABLES = 3, 200


class PromptChange(BaseModel):
    lines: list[DiffLine] = Field(description="Empty if the prompt is the same on both sides.")
    varies: bool = Field(description="Some lines differ from call to call on one side, and are left out.")


def prompt_change(before: Sequence[UUID], after: Sequence[UUID]) -> PromptChange | None:
    """Given each side's calls, the most telling first. None unless both sides have a prompt."""
    sides = before[:PROMPTS_READ], after[:PROMPTS_READ]
    calls = Call.objects.filter(pk__in=[*sides[0], *sides[1]]).exclude(instructions="")
    rows = {pk: row for pk, *row in calls.values_list("pk", "instructions", "metadata__variables")}
    old, new = ([rows[pk] for pk in side if pk in rows] for side in sides)
    if not (old and new):
        return None
    (old_text, old_varies), (new_text, new_varies) = usual_prompt(old), usual_prompt(new)
    return PromptChange(lines=diff_lines(old_text, new_text), varies=old_varies or new_varies)


def usual_prompt(prompts: Sequence[Sequence[Any]]) -> tuple[str, bool]:
    """The lines that most of these prompts share, and whether any has others. Each comes with its variables.

    A line that is not the same everywhere gets its variables' names back, in place of their values.
    """
    everywhere = set.intersection(*(set(text.splitlines()) for text, _ in prompts)) if len(prompts) > 1 else set()
    emptied = [_with_names(text.splitlines(), variables, keep=everywhere) for text, variables in prompts]
    counts = Counter(line for lines in emptied for line in set(lines))
    shared = {line for line, count in counts.items() if 2 * count > len(prompts)}
    fullest = max(emptied, key=lambda lines: len(shared.intersection(lines)))
    return "\n".join(line for line in fullest if line in shared), len(shared) < len(counts)


def _with_names(lines: list[str], variables: Any, *, keep: set[str]) -> list[str]:
    given = list(variables.items())[:MOST_VARIABLES] if isinstance(variables, dict) else []
    names = {str(value): name for name, value in given if len(str(value)) >= SHORTEST_VALUE}
    if not names:
        return lines
    values = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})(?!\w)")
    return [line if line in keep else values.sub(lambda found: "{{" + names[found[0]] + "}}", line) for line in lines]
