"""Which LLM server judges for a workspace. With none, the offline judge does."""

import hashlib
import re
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings

from qaproject.common.encryption import Unreadable
from qaproject.workspaces.models import Workspace
from scoring.pipeline.models import WorkspaceJudge

OPENAI_HOST = re.compile(r"\.openai(\.azure)?\.com$")
OPENAI_MODEL = re.compile(r"\bgpt-\d")


@dataclass(frozen=True)
class LlmServer:
    """An address with its own key. The two only ever travel together, so no key can reach another's host."""

    base_url: str
    api_key: str | Unreadable = field(repr=False)
    model: str
    workspace_id: UUID | None = None
    timeout: float = field(default_factory=lambda: settings.JUDGE_TIMEOUT_SECONDS)
    concurrency: int | None = None
    effort: str = ""
    flex: bool = True

    @cached_property
    def is_openai(self) -> bool:
        """Directly or through a gateway. This only chooses the first form of a request; the answers do the rest."""
        return bool(OPENAI_HOST.search(urlsplit(self.base_url).hostname or "") or OPENAI_MODEL.search(self.model))

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(repr((self.base_url, self.api_key, self.model, self.workspace_id)).encode()).hexdigest()


def operator_server() -> LlmServer | None:
    if not settings.OPENAI_API_KEY:
        return None
    return LlmServer(
        settings.OPENAI_BASE_URL,
        settings.OPENAI_API_KEY,
        settings.JUDGE_MODEL,
        effort=settings.JUDGE_REASONING_EFFORT,
        flex=settings.JUDGE_FLEX,
    )


def server_for(workspace: Workspace, model: str = "") -> LlmServer | None:
    """`model` applies to the workspace's own judge only: the operator decides what their key pays for."""
    try:
        own = workspace.own_judge
    except WorkspaceJudge.DoesNotExist:
        return None if workspace.is_demo else operator_server()
    return own_server(own, model)


def own_server(own: WorkspaceJudge, model: str = "") -> LlmServer:
    return LlmServer(
        own.base_url,
        own.api_key,
        model or own.model,
        own.workspace_id,
        timeout=own.timeout_seconds or settings.JUDGE_TIMEOUT_SECONDS,
        concurrency=own.concurrency,
        effort=own.reasoning_effort,
        flex=own.flex,
    )
