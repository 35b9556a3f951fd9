"""Making a workspace."""

from itertools import count

from django.db import transaction
from django.utils.text import slugify

from qaproject.workspaces.models import Membership, Role, User, Workspace


@transaction.atomic
def create_workspace(*, name: str, admin: User | None, time_zone: str = "UTC", is_demo: bool = False) -> Workspace:
    """Raises ValidationError for a bad name or zone."""
    base = slugify(name)[:40] or "workspace"
    slugs = (base if number == 1 else f"{base}-{number}" for number in count(1))
    slug = next(slug for slug in slugs if not Workspace.objects.filter(slug=slug).exists())
    workspace = Workspace(name=name.strip(), slug=slug, time_zone=time_zone, is_demo=is_demo)
    workspace.full_clean()
    workspace.save()
    if admin:
        Membership.objects.create(workspace=workspace, user=admin, role=Role.ADMIN)
    return workspace
