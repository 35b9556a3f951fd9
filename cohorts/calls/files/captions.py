"""WebVTT and SRT captions, whose cues name their speaker by a voice tag or by a label."""

import html
import re

from cohorts.calls.files.rows import BadValue, quoted
from cohorts.calls.files.speakers import Cast, Utterance
from cohorts.calls.files.written_lines import WrittenLine, read_line, text_lines
from cohorts.calls.files.written_turns import speaker_keys

STAMP = r"(?:(\d{1,2}):)?(\d{1,2}):(\d\d(?:[.,]\d{1,3})?)"
CUE_TIMES = re.compile(rf"{STAMP}[ \t]*-->[ \t]*{STAMP}(?:[ \t]+\w+:\S+)*")
VOICE = re.compile(r"<v(?:\.[\w.-]{1,99})? ([^<>]{1,100})>")
MARKUP = re.compile(r"</?(?:[a-z]{1,4}(?:[. ][^<>]{0,100})?|\d[\d:.]{4,12})>|\{\\[^{}]{1,40}\}|^\s*>>")


def is_captions(text: str) -> bool:
    lines = [line.strip() for line in text_lines(text[:5000])] if "-->" in text[:5000] else [""]
    return "WEBVTT" in lines[0] or any(map(CUE_TIMES.fullmatch, lines))


def caption_utterances(text: str, cast: Cast) -> list[Utterance]:
    """A cue that names nobody carries on the turn before it."""
    cues = _cue_lines(text)
    labelled = [line for line, is_voice in cues if not is_voice]
    speakers = speaker_keys([WrittenLine(line.text, line.label, line.words) for line in labelled], cast)
    has_voices = len(labelled) < len(cues)
    turns: list[tuple[Utterance, list[str]]] = []
    for line, is_voice in cues:
        if is_voice or (line.label and line.key in speakers and not has_voices):
            turns.append((Utterance(line.label, "", line.start, line.end), [line.words]))
        elif turns:
            turns[-1][0].end = line.end
            turns[-1][1].append(line.text)
        elif not line.text.startswith(("[", "(", "♪")):
            raise BadValue(f'The cue {quoted(line.text)} names no speaker. Start it with "<v Agent>" or "Agent:".')
    for turn, words in turns:
        turn.text = " ".join(filter(None, words))
    return [turn for turn, _ in turns]


def _cue_lines(text: str) -> list[tuple[WrittenLine, bool]]:
    """Each line of each cue with the cue's times, and whether a voice tag labels it."""
    found, times = [], None
    lines = [line.strip() for line in text_lines(text)]
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if cue := CUE_TIMES.fullmatch(line):
            times = _seconds(*cue.groups("0")[:3]), _seconds(*cue.groups("0")[3:])
        elif "-->" in line and line[:1].isdigit():
            raise BadValue(f"{quoted(line)} is not a cue's times, such as 00:00:01.000 --> 00:00:03.500.")
        elif line.startswith(("NOTE ", "STYLE", "REGION")) or line == "NOTE":
            times = None
        elif line and times and not (CUE_TIMES.fullmatch(following) and not re.search(r"[\s:<]", line)):
            before, *voiced = (html.unescape(MARKUP.sub("", part)).strip() for part in VOICE.split(line))
            parts = [(read_line(before), False)] if before else []
            parts += [
                (WrittenLine(words, name, words), True) for name, words in zip(voiced[::2], voiced[1::2], strict=True)
            ]
            for part, is_voice in parts:
                part.start, part.end = times
                part.label = "" if part.is_bare else part.label
                found.append((part, is_voice))
    return found


def _seconds(hours: str, minutes: str, seconds: str) -> str:
    return f"{(int(hours) * 60 + int(minutes)) * 60 + float(seconds.replace(',', '.')):.4f}s"
