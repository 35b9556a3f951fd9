"""Who may call the API: the key selects the workspace, carries the role and has a rate limit."""

from typing import TYPE_CHECKING, Any, cast

from django.conf import settings
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from qaproject.common import rate_limits
from qaproject.workspaces.access import needed_role
from qaproject.workspaces.models import ApiKey, Role, digest

if TYPE_CHECKING:
    from rest_framework.views import APIView


def key_of(request: Request) -> ApiKey:
    return cast(ApiKey, request.auth)


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, ApiKey] | None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        key = ApiKey.objects.select_related("workspace").filter(hashed=digest(token.strip()), revoked_at=None).first()
        if key is None:
            raise AuthenticationFailed("This API key is unknown or revoked.")
        return None, key

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = KeyAuthentication
    name = "apiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class KeyHasRole(BasePermission):
    def has_permission(self, request: Request, view: "APIView") -> bool:
        if not isinstance(request.auth, ApiKey):
            return False
        role = needed_role(view, request.method)
        if not Role(request.auth.role).covers(role):
            raise PermissionDenied(f"This needs a key with the {role} role.")
        return True


class KeyThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: "APIView") -> bool:
        if not isinstance(request.auth, ApiKey):
            return True
        self.seconds = rate_limits.spend(f"requests:{request.auth.pk}", limit=settings.API_REQUESTS_PER_MINUTE)
        return not self.seconds

    def wait(self) -> float:
        return self.seconds
