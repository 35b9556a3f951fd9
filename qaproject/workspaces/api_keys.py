"""Creating and revoking API keys, with a line in the activity log for each."""

from django.db import transaction
from django.utils import timezone

from qaproject.workspaces.models import Activity, Actor, ApiKey, Role, Workspace


@transaction.atomic
def create_key(*, workspace: Workspace, name: str, role: Role, actor: Actor) -> str:
    key, token = ApiKey.issue(workspace=workspace, name=name, role=role)
    Activity.record(workspace=workspace, actor=actor, action=f"Created {key} with the {role} role")
    return token


@transaction.atomic
def revoke_key(*, key: ApiKey, actor: Actor) -> None:
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        Activity.record(workspace=key.workspace, actor=actor, action=f"Revoked {key}")
