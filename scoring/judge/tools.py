"""What a tool call was for, and whether it worked. Tools often report failure inside an ordinary result."""

import json
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from cohorts.calls.transcript import ToolCall
from scoring.judge.text import shortened, word_set
from scoring.judge.vocabulary import ACTION_TERMS, name_words, term, terms

LOOKUP_WORDS = word_set(
    "get list search find lookup look check fetch query read retrieve view show calculate think verify validate "
    "authenticate identify end hangup"
)
LOOKUP_NOUNS = word_set("status info information details availability available history balance faq knowledge")
TRANSFERRED_THINGS = word_set("money funds fund balance payment bank prescription")
SUCCESS_KEYS = word_set("ok success successful succeeded issuccess")
ERROR_KEYS = word_set("error errors err errormessage errorcode errortype exception iserror failed failure")
CODE_KEYS = word_set("status statuscode code httpstatus httpcode")
REPORT_KEYS = ("status", "result", "message", "outcome", "response", "output", "detail", "state", "msg")
WRAPPER_KEYS = word_set("result response body output content text")
NO_ERROR = ("", "0", "false", "no", "none", "null", "ok", "success", "no error")
FAULT = re.compile(
    r"\b(?<!no )(?<!without )(?<!0 )(error|exception|traceback|fail(ed|ure)|unsuccessful|timed out|timeout"
    r"|unauthori[sz]ed|forbidden|invalid|unable to|could ?n[o']t|not found|not authori[sz]ed"
    r"|went wrong|service unavailable)\b"
)
REFUSAL = re.compile(
    r"\b(?<!no )(unavailable|not (available|allowed|possible|permitted|eligible|enough|able)|no longer available"
    r"|declined|denied|rejected|insufficient|conflict(s|ing)?|can ?not|can't|sold out|fully booked|(?<!been )taken"
    r"|already (been )?(booked|taken)|no (availability|slots?|seats?|rooms?)|not (been )?(booked|confirmed|sent))\b"
)
# A notice that the request was taken in, which says nothing of what came of it.
NO_OUTCOME_YET = re.compile(
    r"\b(?:accepted|acknowledged|received|queued|enqueued|pending|started|initiated|triggered|dispatched|running"
    r"|processing|in progress|being processed|no (?:result|response|output|content)|202)\b"
)
OUTCOME_KNOWN = re.compile(r"\b(?:confirmed|completed?|booked|scheduled|done|paid|sent|cancell?ed|succeeded|created)\b")
WEB_PAGE = re.compile(r"\s*<(?:!doctype|html|head|body)\b", re.IGNORECASE)
PAGE_ERROR = re.compile(
    r"<(?:title|h1)[^<>]{0,200}>([^<>]{0,200}?(?:\b[45]\d\d\b|error|not found)[^<>]{0,200})<", re.IGNORECASE
)
NOTICE_WORDS = 8
REPORT_LENGTH = 200
DEEPEST_REPORT = 4


class ToolOutcome(StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class ToolUse:
    turn: int
    call: ToolCall

    @cached_property
    def words(self) -> list[str]:
        return name_words(self.call.name)

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(self.words)

    @cached_property
    def action(self) -> str:
        """What the tool's name says that it does, or empty."""
        if self.only_reads:
            return ""
        return next((term(word) for word in self.words if term(word) in ACTION_TERMS), "")

    @cached_property
    def only_reads(self) -> bool:
        if self.words and term(self.words[0]) in ACTION_TERMS and self.words[0] not in ("order", "booking", "payment"):
            return self.words[-1] in ("search", "lookup", "check") or self.words[1:] == ["status"]
        return not (LOOKUP_WORDS | LOOKUP_NOUNS).isdisjoint(self.words)

    @cached_property
    def hands_over(self) -> bool:
        """Whether it transfers the call, and not money."""
        return self.action == "transfer" and TRANSFERRED_THINGS.isdisjoint(self.words)

    @cached_property
    def failure(self) -> str:
        """What went wrong, in the tool's own words; empty if nothing did."""
        if not self.call.executed:
            return "it never ran"
        reported = _reported_failure(self.call.result, self, depth=0)
        return shortened(reported, 100) or ("it reported an error" if self.call.error else "")

    @property
    def how_it_failed(self) -> str:
        return f"{self.call.name} failed ({self.failure.rstrip('.')})"

    @cached_property
    def outcome(self) -> ToolOutcome:
        """The one definition, for every source. Adapters pass results on and do not read them."""
        if self.failure:
            return ToolOutcome.FAILED
        return ToolOutcome.UNKNOWN if _tells_nothing(self.call.result, self, depth=0) else ToolOutcome.SUCCEEDED

    @cached_property
    def found_nothing(self) -> bool:
        result = _parsed(self.call.result)
        if isinstance(result, dict):
            return not any(result.values())
        return result == []

    @cached_property
    def arguments_text(self) -> str:
        return as_text(self.call.arguments)

    @cached_property
    def result_text(self) -> str:
        return as_text(self.call.result)


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, sort_keys=True).replace("\\n", " ")


def _parsed(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def _tells_nothing(result: Any, tool: ToolUse, depth: int) -> bool:
    """Nothing, a web page, or only a receipt. What a lookup found may itself be pending, or empty."""
    result = _parsed(result)
    if isinstance(result, list) and len(result) == 1 and _is_text_block(result[0]):
        result = _parsed(result[0].get("text"))
    if isinstance(result, dict) and depth <= DEEPEST_REPORT:
        reports = [value for name, value in result.items() if _plain(name) in {*REPORT_KEYS, *WRAPPER_KEYS, *CODE_KEYS}]
        if tool.only_reads and (len(reports) < len(result) or not result):
            return False
        telling = [each for each in reports if each not in (None, "")]
        return any(_tells_nothing(each, tool, depth + 1) for each in telling) or (
            not telling and len(reports) == len(result)
        )
    if isinstance(result, str | int) and not isinstance(result, bool):
        words = name_words(str(result)[:REPORT_LENGTH])
        notice = " ".join(words)
        is_receipt = len(words) <= NOTICE_WORDS and NO_OUTCOME_YET.search(notice) and not OUTCOME_KNOWN.search(notice)
        return bool(notice in ("", "null", "none") or is_receipt or WEB_PAGE.match(str(result)))
    return result is None


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _reported_failure(result: Any, tool: ToolUse, depth: int) -> str:
    result = _parsed(result)
    if isinstance(result, str) and WEB_PAGE.match(result):
        return f"an error page: {title[1].strip()}" if (title := PAGE_ERROR.search(result[:5000])) else ""
    if isinstance(result, str):
        return result if _sounds_failed(result, tool.only_reads) else ""
    if result is False and depth == 0 and not tool.only_reads:
        return "it returned false"
    if depth > DEEPEST_REPORT:
        return ""
    if isinstance(result, list) and len(result) == 1 and (not tool.only_reads or _is_text_block(result[0])):
        return _reported_failure(result[0], tool, depth + 1)
    return _failure_in_fields(result, tool, depth) if isinstance(result, dict) else ""


def _failure_in_fields(result: dict[str, Any], tool: ToolUse, depth: int) -> str:
    """A record that a lookup returns may describe a failure, such as a declined payment, without being one."""
    fields = {_plain(name): result[name] for name in sorted(result)}
    said = next((fields[k] for k in ("message", "error", "reason") if isinstance(fields.get(k), str) and fields[k]), "")
    for name, value in fields.items():
        if _flags_failure(name, value, tool):
            return said or f"{name}: {as_text(value)}"
    if tool.only_reads and any(fields.get(name) is True for name in SUCCESS_KEYS):
        return ""
    for name, value in fields.items():
        if isinstance(value, dict | list):
            # Beside a status of its own, a nested object is a side effect, such as the text that confirms a booking.
            is_the_subject = name == "data" or term(name) == tool.action or "status" not in fields
            looks_inside = name in WRAPPER_KEYS or (isinstance(value, dict) and not tool.only_reads and is_the_subject)
        else:
            is_record = tool.only_reads and name.endswith(("status", "state")) and len(fields) > 1 and value != "error"
            looks_inside = (name.endswith(REPORT_KEYS) or name in WRAPPER_KEYS) and not is_record
        if looks_inside and (inner := _reported_failure(value, tool, depth + 1)):
            return inner if isinstance(value, dict | list) else said or inner
    return ""


def _is_text_block(item: Any) -> bool:
    return isinstance(item, dict) and item.get("type") == "text"


def _flags_failure(name: str, value: Any, tool: ToolUse) -> bool:
    if name in ERROR_KEYS:
        return bool(value) and str(value).strip().lower() not in NO_ERROR
    if name in CODE_KEYS and re.fullmatch(r"[45]\d\d", str(value)):
        return name != "code" or not tool.only_reads
    if value is False or value == "false":
        denies_the_action = bool(tool.action) and (term(name) == tool.action or name == "confirmed")
        return name in SUCCESS_KEYS or denies_the_action
    return False


def _sounds_failed(report: str, only_reads: bool) -> bool:
    """Reads only the first sentence: a long result is content, which may mention anything."""
    opening = " ".join(name_words(report[:REPORT_LENGTH].partition(". ")[0]))
    if only_reads:
        fault = FAULT.search(opening)
        return fault is not None and (fault.start() == 0 or len(report) <= REPORT_LENGTH // 2)
    if opening.startswith(("success", "ok ", "done")):
        return False
    return bool(FAULT.search(opening) or REFUSAL.search(opening))
