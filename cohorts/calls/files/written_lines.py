"""Takes one line of a written transcript apart: its time, its label and its words."""

import re
import unicodedata
from dataclasses import dataclass

from cohorts.calls.files.labels import ROLES, SIDES, known_role, label_key
from cohorts.calls.files.rows import BadValue

TIME = r"\d[\d:.,/TZ+-]{0,32}(?:,? \d[\d:.,]{3,14})?(?: ?(?:[AaPp][Mm]|m?s)\b)?"
SPAN = rf"(?P<start>{TIME})(?: ?(?:--?>|-|\u2013) ?(?P<end>{TIME}))?"
NAME = r"[^\W\d_][\w'.-]{0,24}(?: (?!\d+:\d)[\w'.#-]{1,24}){0,2}"
# A bullet, a heading's marks, a turn's number or an emoji.
LEAD = r"(?:(?:#{1,6}|[-*>•]|\d{1,4}[.)]|\[?Turn \d{1,4}\]?[ :|-]{0,2}|[^\w\s\[(*_<\"'=#-]{1,3}) ){0,2}"
SPEAKER_LINE = re.compile(
    rf"{LEAD}(?:[*_`]{{0,2}}(?P<opening>[\[(])?{SPAN}[\])]?[*_`]{{0,2}}[ |-]{{1,3}})?"
    rf"[*_]{{0,2}}(?P<bracket>[\[<])?(?P<label>{NAME}) ?(?(bracket)[\]>])[*_]{{0,2}}"
    rf"(?: ?[*_`]?[\[(](?P<aside>[^()\[\]]{{1,40}})[\])][*_`]?)?"
    r"(?:[ |@-]{1,3}(?P<after>\d{1,2}:\d\d[\d:.]{0,7}))?"
    r"[*_]{0,2}(?:(?P<mark> ?[:\uff1a](?!//)| [-\u2013\u2014>|](?= )|$)|(?(bracket) |(?!)))(?:\*\*|__)?(?P<words>.*)"
)
TIME_LINE = re.compile(rf"[*_\[(]{{0,3}}{SPAN}[*_\])]{{0,3}}")
TABLE_ROW = re.compile(r"\|([^|]{1,60})\|([^|]{1,2000})\|")
RULE = re.compile(r"(?:[^\w\s.?!] ?|_){3,}")
HEADING = re.compile(r"#{1,6} .*|[=*#~_\u2500\u2550-]{3,} ?\w.*?[=*#~_\u2500\u2550-]{3,}")
SECTION = re.compile(r"\W{0,9}(?:(?:turn|exchange) \d{1,4}|(?:full |call )?(?:transcript|conversation))\W{0,9}", re.I)
SENTENCE_END = re.compile(r"[.?!…。？！][\"'”)]?$")  # noqa: RUF001
LINE_BREAK = re.compile(r"\r\n?|\n|\u2028|<br ?/?>|_x000D_\n?")
# What copying from a terminal or a web page leaves behind.
STYLING = re.compile(r"\x1b\[[\d;]{0,20}m|</?(?:b|i|p|em|strong)>")
KNOWN_LABEL = "|".join(sorted((label for label, role in ROLES.items() if role in SIDES), key=len)[::-1])
# In a transcript that has lost its line breaks, only a capitalised or clearly set-off label starts a turn.
INLINE_LABEL = re.compile(
    rf"(?:\\n|[|;] ?|(?<=[.?!]) )(?=(?i:{KNOWN_LABEL}) ?:)"
    rf"|(?<![\])]) (?=\[(?i:{KNOWN_LABEL})\]|[\[(][\d:.s]{{3,12}}[\])] (?i:{KNOWN_LABEL}):)"
    rf"|(?<!\d[\])])(?<!\ds[\])])(?<!AI)(?<!Voice)(?<!Virtual)(?<!Human) (?=[A-Z])(?=(?i:{KNOWN_LABEL}):)"
)
MAX_LINES = 100_000
LONGEST_VALUE_WORDS = 8
LONGEST_DECORATION = 200


@dataclass
class WrittenLine:
    text: str
    # A label may be a speaker's, or a fact's as in "Date: Tuesday". Only the other lines can tell.
    label: str = ""
    words: str = ""
    start: str = ""
    end: str = ""
    # Set if no colon follows the label, so that it may be words of the turn before.
    is_bare: bool = False
    is_bracketed: bool = False
    # A rule or a heading.
    is_divider: bool = False

    @property
    def key(self) -> str:
        return label_key(self.label)

    @property
    def is_speech(self) -> bool:
        """Whether the words read as something said, and not as a value such as "555-0100"."""
        words = self.words
        if not words or words.endswith(("?", "!", ":")) or words.count(" ") >= LONGEST_VALUE_WORDS:
            return True
        return bool(SENTENCE_END.search(words)) and not (words.count(" ") < 4 and any(map(str.isdigit, words)))


def split_lines(text: str) -> list[WrittenLine]:
    return list(map(read_line, text_lines(text)))


def text_lines(text: str) -> list[str]:
    cleaned = unicodedata.normalize("NFC", STYLING.sub("", text.replace("</p><p>", "\n"))).replace("\xa0", " ")
    lines = LINE_BREAK.split(cleaned.strip(), maxsplit=MAX_LINES)
    lines = INLINE_LABEL.split(lines[0], maxsplit=MAX_LINES) if len(lines) == 1 else lines
    if len(lines) > MAX_LINES:
        raise BadValue(f"The transcript has more than {MAX_LINES:,} lines. Split it, or use CSV.")
    return lines


def read_line(given: str) -> WrittenLine:
    text = given.strip().lstrip("\ufeff")
    is_short = len(text) <= LONGEST_DECORATION
    if is_short and (RULE.fullmatch(text) or SECTION.fullmatch(text)):
        return WrittenLine(text, is_divider=True)
    if is_short and (time := TIME_LINE.fullmatch(text)) and _is_time(time["start"], in_brackets=False):
        return WrittenLine(text, start=time["start"], end=time["end"] or "")
    if row := TABLE_ROW.fullmatch(text):
        return WrittenLine(text, row[1].strip("* "), row[2].strip())
    found = SPEAKER_LINE.fullmatch(re.sub(r"\s+", " ", text[:LONGEST_DECORATION]) + text[LONGEST_DECORATION:])
    line = (found and _labelled(text, found)) or WrittenLine(text)
    if is_short and HEADING.fullmatch(text) and not known_role(line.label) and not line.start:
        return WrittenLine(text, is_divider=True)
    return line


def _is_time(written: str, *, in_brackets: bool) -> bool:
    """A bare number before a label is a list's numbering."""
    return ":" in written or written.endswith("s") or (in_brackets and ("." in written or len(written) > 2))


def _labelled(text: str, found: re.Match[str]) -> WrittenLine | None:
    label, aside, words = found["label"], found["aside"] or "", found["words"]
    start = found["start"] if found["start"] and _is_time(found["start"], in_brackets=bool(found["opening"])) else ""
    end = found["end"] or ""
    if span := TIME_LINE.fullmatch(aside):
        start, end = (span["start"], span["end"] or "") if _is_time(span["start"], in_brackets=True) else (start, end)
    elif aside and (known_role(f"{label} ({aside})") or not aside[0].islower()):
        label = f"{label} ({aside})"
    start = start or found["after"] or ""
    has_colon = (found["mark"] or "").endswith((":", "\uff1a"))
    if not known_role(label):
        # "It opens at 9:30" and "[laughs] Yes" start with no label, but "Date of birth: 9 May" does.
        is_name = all(not word[0].islower() for word in found["label"].split())
        is_set_off = words[:1] in ("", " ") or found["mark"] == "\uff1a" or (is_name and words[0].isalpha())
        if not (is_set_off if has_colon else is_name and (start or found["bracket"] or not words)):
            return None
    is_bare = not has_colon and not start and not words
    return WrittenLine(text, label, words.strip(), start, end, is_bare, is_bracketed=bool(found["bracket"]))
