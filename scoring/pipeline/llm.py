"""One request to an OpenAI-compatible server, and what each way of failing means."""

import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from functools import lru_cache
from typing import Any, cast

import httpx2
import openai
from django.conf import settings
from pydantic import BaseModel, Field, ValidationError

from qaproject.common.outbound import RefusedAddress, guarded_client
from scoring.judge.llm.schema import Request
from scoring.pipeline.servers import LlmServer

MAX_REPLY_BYTES = 4 * 2**20
MAX_RETRY_AFTER = 3600
PLAIN_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
# The client reads this back from the request, to know that it must stream the reply.
STREAMING_HEADER = "x-stainless-raw-response"
REJECTIONS = {
    401: "The judge rejected the API key (HTTP 401).",
    402: "The judge's account has no credit left (HTTP 402).",
    403: "The API key may not use this model (HTTP 403).",
    404: "The judge does not know this model or address (HTTP 404).",
}


class FailureKind(Enum):
    OUTAGE = auto()
    RATE_LIMIT = auto()
    BAD_REPLY = auto()
    REJECTED = auto()


class JudgeFailure(Exception):
    """The message is ours. A provider's own may quote the key or the transcript."""

    def __init__(self, kind: FailureKind, message: str, *, retry_after: float = 0, reply: str = "") -> None:
        super().__init__(message)
        self.kind, self.retry_after, self.reply = kind, retry_after, reply


@dataclass(frozen=True)
class Reply:
    text: str
    prompt_tokens: int
    completion_tokens: int


class Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class Choice(BaseModel):
    message: Message
    finish_reason: str | None = None


class Usage(BaseModel):
    prompt_tokens: int | None = Field(default=None, ge=0, le=10**7)
    completion_tokens: int | None = Field(default=None, ge=0, le=10**7)


class Completion(BaseModel):
    choices: list[Choice] = Field(min_length=1)
    usage: Usage | None = None


def ask(server: LlmServer, request: Request) -> Reply:
    """Tries once. Retrying is the queue's job, where a wait holds no thread."""
    try:
        completion = Completion.model_validate_json(_send(server, request))
    except openai.APIStatusError as error:
        raise _status_failure(error) from None
    except (openai.APITimeoutError, httpx2.TimeoutException):
        raise JudgeFailure(FailureKind.OUTAGE, "The judge did not answer in time.") from None
    except (openai.APIError, httpx2.HTTPError) as error:
        if isinstance(error.__cause__, RefusedAddress):
            raise JudgeFailure(FailureKind.REJECTED, str(error.__cause__)) from None
        raise JudgeFailure(FailureKind.OUTAGE, "The judge could not be reached.") from None
    except ValidationError:
        raise JudgeFailure(FailureKind.OUTAGE, "The judge's answer is not a chat completion.") from None
    choice, usage = completion.choices[0], completion.usage or Usage()
    text = choice.message.content or ""
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise JudgeFailure(FailureKind.BAD_REPLY, "The judge refused this call.", reply=choice.message.refusal or text)
    if choice.finish_reason == "length":
        raise JudgeFailure(FailureKind.BAD_REPLY, "The judge's reply was cut off.", reply=text)
    return Reply(text, usage.prompt_tokens or 0, usage.completion_tokens or 0)


def _send(server: LlmServer, request: Request) -> bytes:
    deadline = time.monotonic() + settings.JUDGE_TIMEOUT_SECONDS
    # Streamed, because the client's timeout is per read and a dripping reply would never meet it.
    with _client(server).chat.completions.with_streaming_response.create(
        model=server.model,
        messages=cast(Any, request.messages),
        response_format={
            "type": "json_schema",
            "json_schema": {"name": "review", "strict": True, "schema": request.schema},
        },
        max_completion_tokens=settings.JUDGE_MAX_REPLY_TOKENS,
        store=False,
        timeout=httpx2.Timeout(settings.JUDGE_TIMEOUT_SECONDS, connect=10),
    ) as response:
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if time.monotonic() > deadline:
                raise httpx2.ReadTimeout("The reply took too long.")
            if len(body) > MAX_REPLY_BYTES:
                raise JudgeFailure(FailureKind.BAD_REPLY, "The judge's reply is too large.")
    return bytes(body)


@lru_cache(maxsize=256)
def _client(server: LlmServer) -> openai.OpenAI:
    if server.workspace_id is None:
        return openai.OpenAI(base_url=server.base_url, api_key=server.api_key, max_retries=0)
    # Left empty, the key would be taken from the operator's environment.
    key = server.api_key or "none"

    def drop_operator_headers(request: httpx2.Request) -> None:
        """The client adds the organisation, project and custom headers that the environment names."""
        for name in set(request.headers) - PLAIN_HEADERS - {STREAMING_HEADER}:
            del request.headers[name]
        request.headers["authorization"] = f"Bearer {key}"

    guarded = guarded_client(event_hooks={"request": [drop_operator_headers]})
    return openai.OpenAI(base_url=server.base_url, api_key=key, max_retries=0, http_client=guarded)


def _status_failure(error: openai.APIStatusError) -> JudgeFailure:
    status = error.status_code
    if "insufficient_quota" in (error.code, error.type):
        return JudgeFailure(FailureKind.REJECTED, "The judge's quota is spent.")
    if status in REJECTIONS:
        return JudgeFailure(FailureKind.REJECTED, REJECTIONS[status])
    retry_after = _retry_after(error.response.headers.get("retry-after", ""))
    if status == 429:
        return JudgeFailure(FailureKind.RATE_LIMIT, "The judge is rate limiting requests.", retry_after=retry_after)
    if status in (400, 413, 422):
        cause = "it is too long for the model" if error.code == "context_length_exceeded" else f"HTTP {status}"
        return JudgeFailure(FailureKind.BAD_REPLY, f"The judge did not accept the request: {cause}.")
    return JudgeFailure(FailureKind.OUTAGE, f"The judge answered HTTP {status}.", retry_after=retry_after)


def _retry_after(header: str) -> float:
    seconds = 0.0
    try:
        seconds = float(header)
    except ValueError:
        with suppress(ValueError):
            seconds = parsedate_to_datetime(header).timestamp() - time.time()
    return min(seconds, MAX_RETRY_AFTER) if seconds > 0 else 0
