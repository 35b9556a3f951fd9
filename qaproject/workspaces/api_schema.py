"""How the OpenAPI schema describes an operation."""

from drf_spectacular.openapi import AutoSchema

from qaproject.workspaces.access import needed_role
from qaproject.workspaces.models import Role

KEYS = {Role.VIEWER: "any key", Role.REVIEWER: "a reviewer or admin key", Role.ADMIN: "an admin key"}


class RoleSchema(AutoSchema):
    def get_description(self) -> str:  # type: ignore[override]
        return f"Open to {KEYS[needed_role(self.view, self.method)]}."
