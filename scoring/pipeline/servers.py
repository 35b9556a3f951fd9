"""Which LLM server judges for a workspace. With none, the offline judge does."""

import hashlib
from dataclasses import dataclass, field
from uuid import UUID

from django.conf import settings

from qaproject.workspaces.models import Workspace
from scoring.models import WorkspaceJudge


@dataclass(frozen=True)
class LlmServer:
    """An address with its own key. The two only ever travel together, so no key can reach another's host."""

    base_url: str
    api_key: str = field(repr=False)
    model: str
    workspace_id: UUID | None = None

    @property
    def key(self) -> str:
        return hashlib.sha256(repr((self.base_url, self.api_key, self.model, self.workspace_id)).encode()).hexdigest()


def operator_server() -> LlmServer | None:
    if not settings.OPENAI_API_KEY:
        return None
    return LlmServer(settings.OPENAI_BASE_URL, settings.OPENAI_API_KEY, settings.JUDGE_MODEL)


def server_for(workspace: Workspace, model: str = "") -> LlmServer | None:
    """`model` applies to the workspace's own judge only: the operator decides what their key pays for."""
    try:
        own = workspace.own_judge
    except WorkspaceJudge.DoesNotExist:
        return None if workspace.is_demo else operator_server()
    return LlmServer(own.base_url, own.api_key, model or own.model, workspace.pk)
