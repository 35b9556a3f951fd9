"""What each way of failing means, in our own words. A provider's may quote the key or the transcript."""

import re
from dataclasses import dataclass
from enum import Enum, auto

BILLING_CODES = re.compile(r"insufficient_quota|credit_balance_exhausted|(usage|spend)_limit_exceeded")
BAD_KEY = re.compile(r"api.key (not valid|expired)|(invalid|valid|incorrect).api.key")
UNKNOWN_MODEL = re.compile(r"model.not.(found|exist)|(invalid|unknown|not a valid).model")
FLAGGED = re.compile(r"content.(filter|policy|management)|moderation|flagged|content exists risk")
TOO_LONG = re.compile(r"context.(length|window|size)|too long|request too large|too many tokens")
NO_CAPACITY = re.compile(r"unavailable|capacity")
REJECTIONS = {
    401: "The judge rejected the API key (HTTP 401).",
    402: "The judge's account has no credit left (HTTP 402).",
    403: "The API key may not use this model (HTTP 403).",
    404: "The judge does not know this model or address (HTTP 404).",
}
NOT_ACCEPTED = (400, 413, 422)


class FailureKind(Enum):
    OUTAGE = auto()
    RATE_LIMIT = auto()
    TIMEOUT = auto()
    # The fault lies with this request or its reply. It says nothing about the next.
    BAD_REPLY = auto()
    # The key, the model or the account: no request can succeed.
    REJECTED = auto()
    # The workspace has made all of the month's free requests on the operator's key.
    ALLOWANCE = auto()


class JudgeFailure(Exception):
    def __init__(self, kind: FailureKind, message: str, *, retry_after: float = 0, reply: str = "") -> None:
        super().__init__(message)
        self.kind, self.retry_after, self.reply = kind, retry_after, reply


@dataclass
class ServerError(Exception):
    """A server's error. Its `words`, in lower case, are only ever searched: never shown, logged or stored."""

    status: int
    words: str
    retry_after: float = 0

    def __str__(self) -> str:
        return f"HTTP {self.status}"

    @property
    def is_too_long(self) -> bool:
        return self.status == 413 or (self.status in (*NOT_ACCEPTED, 429) and bool(TOO_LONG.search(self.words)))

    @property
    def is_flagged(self) -> bool:
        return self.status in (*NOT_ACCEPTED, 403) and bool(FLAGGED.search(self.words))

    @property
    def may_be_the_form(self) -> bool:
        """Whether the same question, put another way, might be taken."""
        return self.failure().kind is FailureKind.BAD_REPLY and not self.is_flagged

    @property
    def may_be_the_call(self) -> bool:
        """Gateways and firewalls answer for one request's text or size as they do for a bad account."""
        certain = self.status == 401 or BILLING_CODES.search(self.words)
        return self.failure().kind is FailureKind.REJECTED and not certain

    @property
    def lacks_flex_capacity(self) -> bool:
        if self.failure().kind is FailureKind.RATE_LIMIT:
            return bool(NO_CAPACITY.search(self.words)) or not (self.retry_after or "rate_limit_exceeded" in self.words)
        return self.status in (408, 498, 503)

    def failure(self) -> JudgeFailure:
        status, not_accepted = self.status, self.status in NOT_ACCEPTED
        if BILLING_CODES.search(self.words):
            return JudgeFailure(FailureKind.REJECTED, "The judge's quota is spent.")
        if self.is_flagged:
            return JudgeFailure(FailureKind.BAD_REPLY, "The judge's content filter refused this call.")
        if self.is_too_long:
            message = "The request is too long for the model's context window, or for the account's token quota."
            return JudgeFailure(FailureKind.BAD_REPLY, message)
        if status in REJECTIONS:
            return JudgeFailure(FailureKind.REJECTED, REJECTIONS[status])
        if not_accepted and BAD_KEY.search(self.words):
            return JudgeFailure(FailureKind.REJECTED, f"The judge rejected the API key ({self}).")
        if not_accepted and UNKNOWN_MODEL.search(self.words):
            return JudgeFailure(FailureKind.REJECTED, f"The judge does not know this model ({self}).")
        if not_accepted:
            message = (
                f"The judge did not accept the request in any form that CallQA knows ({self}). "
                "The model must offer chat completions; the server's own log may say more."
            )
            return JudgeFailure(FailureKind.BAD_REPLY, message)
        if status == 429:
            message = "The judge is rate limiting requests."
            return JudgeFailure(FailureKind.RATE_LIMIT, message, retry_after=self.retry_after)
        return JudgeFailure(FailureKind.OUTAGE, f"The judge answered {self}.", retry_after=self.retry_after)
