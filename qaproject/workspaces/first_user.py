"""The operator account that the first start creates."""

import secrets

from django.db import transaction

from qaproject.workspaces.models import Membership, Role, User, Workspace
from qaproject.workspaces.new_workspace import create_workspace

EMAIL = "admin@localhost"


def first_operator() -> User | None:
    return User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()


@transaction.atomic
def create_first_user() -> tuple[str, str] | None:
    """The new operator's email and password, or None when there are users already."""
    if User.objects.exists():
        return None
    password = secrets.token_urlsafe(15)
    operator = User.objects.create_superuser(EMAIL, password)
    # Workspaces made on the command line before the first start have no member yet.
    for workspace in Workspace.objects.all():
        Membership.objects.create(workspace=workspace, user=operator, role=Role.ADMIN)
    if not operator.memberships.exists():
        create_workspace(name="Main", admin=operator)
    return EMAIL, password
