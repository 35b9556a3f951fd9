"""One HTTP request to an OpenAI-compatible server, and its answer as typed values."""

import json
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any

import httpx2
from pydantic import BaseModel, BeforeValidator, Field

from qaproject.common.outbound import RefusedAddress, guarded_client
from scoring.pipeline.llm.failures import FailureKind, JudgeFailure, ServerError
from scoring.pipeline.servers import LlmServer

if TYPE_CHECKING:
    import openai

MAX_REPLY_BYTES = 4 * 2**20
MAX_ERROR_CHARACTERS = 2000
MAX_RETRY_AFTER = 3600
PLAIN_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
# The client reads this back from the request, to know that it must stream the reply.
STREAMING_HEADER = "x-stainless-raw-response"
# Where servers say what is wrong. Other fields may echo the request, and so name all that is in it.
ERROR_FIELDS = ("error", "detail", "message", "msg", "loc", "param", "code", "type", "metadata", "raw")


def _text_of(content: object) -> object:
    """Some servers give thinking and text as a list of blocks."""
    if isinstance(content, list):
        return "".join(str(block.get("text", "")) for block in content if isinstance(block, dict))
    return content or ""


Count = Annotated[int, BeforeValidator(lambda count: count or 0), Field(ge=0, le=10**7)]
Text = Annotated[str, BeforeValidator(_text_of)]
EMPTY_IF_NULL = BeforeValidator(lambda section: section or {})


class Message(BaseModel):
    content: Text = ""
    refusal: Text = ""


class Choice(BaseModel):
    message: Message
    finish_reason: str | None = None


class PromptDetails(BaseModel):
    cached_tokens: Count = 0


class ReportedUsage(BaseModel):
    prompt_tokens: Count = 0
    completion_tokens: Count = 0
    prompt_tokens_details: Annotated[PromptDetails, EMPTY_IF_NULL] = PromptDetails()


class Completion(BaseModel):
    choices: list[Choice] = Field(min_length=1)
    usage: Annotated[ReportedUsage, EMPTY_IF_NULL] = ReportedUsage()
    service_tier: str | None = None


def post(server: LlmServer, body: dict[str, Any], seconds: float) -> Completion:
    """Raises ServerError or JudgeFailure. Only `LlmClient` calls this, so that no request goes unrecorded."""
    import openai  # noqa: PLC0415

    try:
        answer = json.loads(_send(server, body, seconds))
        if isinstance(answer, dict) and (error := answer.get("error")):
            # A gateway that has already answered 200 reports a later failure in the body.
            code = error.get("code") if isinstance(error, dict) else None
            raise ServerError(code if isinstance(code, int) and 400 <= code < 600 else 502, _words(error))
        return Completion.model_validate(answer)
    except openai.APIStatusError as error:
        retry_after = _retry_after(error.response.headers.get("retry-after", ""))
        raise ServerError(error.status_code, _words(error.body), retry_after) from None
    except (openai.APIError, httpx2.HTTPError) as error:
        cause = error.__cause__ if isinstance(error, openai.APIError) else error
        if isinstance(cause, RefusedAddress):
            raise JudgeFailure(FailureKind.REJECTED, str(cause)) from None
        if isinstance(cause, httpx2.ReadTimeout):
            message = f"The judge did not answer in time ({seconds:.0f} s). A slow server needs a longer timeout."
            raise JudgeFailure(FailureKind.TIMEOUT, message) from None
        raise JudgeFailure(FailureKind.OUTAGE, "The judge could not be reached.") from None
    except (ValueError, RecursionError):
        raise JudgeFailure(FailureKind.OUTAGE, "The judge's answer is not a chat completion.") from None


def _send(server: LlmServer, body: dict[str, Any], seconds: float) -> bytes:
    deadline = time.monotonic() + seconds
    # Streamed, because the client's timeout is per read and a dripping reply would never meet it.
    with _client(server).chat.completions.with_streaming_response.create(
        model=server.model, messages=[], extra_body=body, timeout=httpx2.Timeout(seconds, connect=10)
    ) as response:
        answer = bytearray()
        for chunk in response.iter_bytes():
            answer += chunk
            if time.monotonic() > deadline:
                raise httpx2.ReadTimeout("The reply took too long.")
            if len(answer) > MAX_REPLY_BYTES:
                raise JudgeFailure(FailureKind.BAD_REPLY, "The judge's reply is too large.")
    return bytes(answer)


@lru_cache(maxsize=256)
def _client(server: LlmServer) -> "openai.OpenAI":
    import openai  # noqa: PLC0415

    if server.workspace_id is None:
        return openai.OpenAI(base_url=server.base_url, api_key=str(server.api_key), max_retries=0)
    # Left empty, the key would be taken from the operator's environment.
    key = str(server.api_key) or "none"

    def drop_operator_headers(request: httpx2.Request) -> None:
        """The client adds the organisation, project and custom headers that the environment names."""
        for name in set(request.headers) - PLAIN_HEADERS - {STREAMING_HEADER}:
            del request.headers[name]
        request.headers["authorization"] = f"Bearer {key}"

    guarded = guarded_client(event_hooks={"request": [drop_operator_headers]})
    return openai.OpenAI(base_url=server.base_url, api_key=key, max_retries=0, http_client=guarded)


def _words(error: object, depth: int = 0) -> str:
    if isinstance(error, dict):
        error = [error[name] for name in ERROR_FIELDS if error.get(name)]
    if isinstance(error, list):
        error = " ".join(_words(part, depth + 1) for part in error[:10]) if depth < 5 else ""
    return str(error)[:MAX_ERROR_CHARACTERS].lower()


def _retry_after(header: str) -> float:
    seconds = 0.0
    try:
        seconds = float(header)
    except ValueError:
        with suppress(ValueError):
            seconds = parsedate_to_datetime(header).timestamp() - time.time()
    return min(seconds, MAX_RETRY_AFTER) if seconds > 0 else 0
