"""Speaker labels, and transcripts written as "Agent: ..." and "User: ..." lines."""

import re
from functools import lru_cache

from cohorts.calls.files.columns import words_of
from cohorts.calls.files.rows import BadValue, quoted
from cohorts.calls.platforms.payload import Json

SYSTEM = "system"
LABELS = {
    "agent": (
        "agent,assistant,ai,bot,ai agent,ai assistant,voice agent,virtual agent,virtual assistant,voicebot,voice bot,"
        "chatbot,rep,representative,operator,receptionist,agente,asistente,assistent"
    ),
    "caller": (
        "caller,user,customer,client,human,patient,guest,lead,prospect,contact,callee,member,"
        "cliente,usuario,kunde,anrufer,utilisateur,appelant"
    ),
    "other": "other,third party,transfer target,human agent,live agent,supervisor",
    SYSTEM: "system,developer",
}
ROLES = {label: role for role, labels in LABELS.items() for label in labels.split(",")}
TIME = r"\d[\d:.,TZ+-]{2,32}(?: \d[\d:.]{3,14})?s?"
SPEAKER_LINE = re.compile(
    rf"(?:[-*>•] )?(?:[\[(]?(?P<start>{TIME})(?: ?(?:->|-|\u2013) ?(?P<end>{TIME}))?[\])]?[ -]{{0,3}})?"
    r"[*_\[]{0,2}(?P<label>[^\W\d_][\w'.-]{0,24}(?: [\w'.-]{1,24}){0,2})[*_\]]{0,2}"
    r"(?: ?[\[(](?P<aside>[^()\[\]]{1,40})[\])])?[*_]{0,2} ?[:\uff1a](?!//)(?:\*\*|__)?(?P<words>.*)"
)
LINE_BREAK = re.compile(r"\r\n?|\n|\u2028|<br ?/?>|_x000D_\n?")
KNOWN_LABEL = "|".join(sorted((label for label, role in ROLES.items() if role in ("agent", "caller")), key=len)[::-1])
# In a transcript that has lost its line breaks, only a capitalised or clearly set-off label starts a turn.
INLINE_LABEL = re.compile(
    rf"(?:\\n|[|;] ?|(?<=[.?!]) )(?=(?i:{KNOWN_LABEL}) ?:)"
    rf"|(?<!AI)(?<!Voice)(?<!Virtual)(?<!Human) (?=[A-Z])(?=(?i:{KNOWN_LABEL}):)"
)


@lru_cache(maxsize=256)
def _known_role(label: str) -> str | None:
    """Reads "Agent", "AI_AGENT", "Customer 1" and "Agent (Maya)"."""
    before, _, aside = label.partition("(")
    names = (" ".join(word for word in words_of(part) if not word.isdigit()) for part in (before, aside))
    return next((ROLES[name] for name in names if name in ROLES), None)


def role_of(label: str) -> str:
    role = _known_role(label[:100])
    if role is None:
        raise BadValue(f"Unknown speaker {quoted(label)}. Call the sides Agent and User, and a third party Other.")
    return role


def read_transcript(transcript: str) -> list[Json]:
    """The turns, with their times as written. A line with no label continues the turn before it."""
    lines = LINE_BREAK.split(transcript.strip())
    if len(lines) == 1:
        lines = INLINE_LABEL.split(lines[0])
    turns: list[Json] = []
    for line in filter(None, map(str.strip, lines)):
        found = SPEAKER_LINE.fullmatch(line)
        if found and (_is_speaker(found) or not turns):
            turns.append(_turn(found))
        elif turns:
            turns[-1]["text"].append(line)
        else:
            raise BadValue(f'The transcript starts with {quoted(line)}, not with "Agent:" or "User:".')
    return [turn | {"text": "\n".join(turn["text"]).strip()} for turn in turns]


def _is_speaker(found: re.Match[str]) -> bool:
    """An unknown label counts, and is then refused, if it looks like a name and not like "It opens at 9:30"."""
    label = found["label"]
    if _known_role(f"{label} ({found['aside']})"):
        return True
    is_name = all(word[0].isupper() or word.isdigit() for word in label.split()[1:])
    return is_name and found["words"].startswith(" ")


def _turn(found: re.Match[str]) -> Json:
    aside = found["aside"] or ""
    start = found["start"] or (aside if re.fullmatch(TIME, aside) else None)
    label = found["label"] if not aside or aside == start else f"{found['label']} ({aside})"
    # A bare number before the label is a list's numbering.
    is_time = start is not None and (":" in start or start.endswith("s") or found[0].startswith("["))
    return {
        "role": role_of(label),
        "text": [found["words"].strip()],
        "start": start if is_time else None,
        "end": found["end"],
    }
