"""What surrounds every page: the workspace switcher, the sidebar, the settings tabs and notices."""

from dataclasses import dataclass
from functools import cached_property

from django.conf import settings
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest
from django.urls import resolve, reverse

from qaproject.workspaces.access import CURRENT_WORKSPACE, memberships_of, needed_role
from qaproject.workspaces.models import Membership, Notice, Workspace
from qaproject.workspaces.notices import notices_for

SECTIONS = [
    ("cohorts", "Cohorts", "layers"),
    ("calls", "Calls", "phone"),
    ("reports", "Reports", "file-text"),
    ("alerts", "Alerts", "bell"),
    ("connections", "Connections", "plug"),
    ("imports", "Imports", "upload"),
    ("usage", "Usage", "gauge"),
    ("workspace-settings", "Settings", "settings"),
]
SETTINGS_TABS = [
    ("workspace-settings", "General", ""),
    ("members", "Members", ""),
    ("api-keys", "API keys", ""),
    ("judge-settings", "Judge", ""),
    ("webhooks", "Webhooks", ""),
    ("retention", "Retention", ""),
    ("activity", "Activity", ""),
]
REFERENCE = [("api-reference", "API reference", "book-open")]
OPERATOR_LINKS = [("status", "Status", "activity"), ("operator:index", "Operator site", "server")]
MAX_NOTICES = 5


class FormRenderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


@dataclass
class Link:
    url: str
    label: str
    icon: str
    current: bool = False


def page_context(request: HttpRequest) -> dict[str, object]:
    place = {name: getattr(request, name) for name in ("workspace", "membership") if hasattr(request, name)}
    return {
        **place,
        "open_signup": settings.OPEN_SIGNUP,
        "sign_on_name": settings.OIDC_ISSUER and settings.OIDC_NAME,
        "sends_mail": bool(settings.EMAIL_HOST),
    }


class Frame:
    def __init__(self, request: HttpRequest) -> None:
        self.request = request

    @cached_property
    def memberships(self) -> list[Membership]:
        return list(memberships_of(self.request).order_by("workspace__created_at"))

    @cached_property
    def membership(self) -> Membership | None:
        """The page's own workspace, else the last one used, else the demo, else the first."""
        last_used = self.request.session.get(CURRENT_WORKSPACE)
        return getattr(self.request, "membership", None) or min(
            self.memberships,
            key=lambda each: (each.workspace.slug != last_used, not each.workspace.is_demo),
            default=None,
        )

    @property
    def workspace(self) -> Workspace | None:
        return self.membership.workspace if self.membership else None

    @cached_property
    def sections(self) -> list[Link]:
        links = self._workspace_links(SECTIONS)
        if links and hasattr(self.request, "workspace"):
            in_settings = any(tab.current for tab in self.settings_tabs[1:])
            current = links[-1] if in_settings else next((link for link in links if link.current), links[0])
            for link in links:
                link.current = link is current
        return links

    @cached_property
    def settings_tabs(self) -> list[Link]:
        return self._workspace_links(SETTINGS_TABS)

    @property
    def service_links(self) -> list[Link]:
        return self._links(REFERENCE + (OPERATOR_LINKS if self.request.user.is_superuser else []))

    @property
    def notices(self) -> list[Notice]:
        if not (self.membership and hasattr(self.request, "workspace")):
            return []
        standing = notices_for(self.membership).filter(dismissed_at=None)
        return list(standing.order_by("-created_at")[:MAX_NOTICES])

    def _workspace_links(self, entries: list[tuple[str, str, str]]) -> list[Link]:
        """Only the pages that the member's role may open."""
        if not self.membership:
            return []
        links = self._links(entries, self.membership.workspace.slug)
        return [link for link in links if self.membership.may(needed_role(resolve(link.url).func, "GET"))]

    def _links(self, entries: list[tuple[str, str, str]], *args: str) -> list[Link]:
        links = [Link(reverse(route, args=args), label, icon) for route, label, icon in entries]
        if above := [link for link in links if self.request.path.startswith(link.url)]:
            max(above, key=lambda link: len(link.url)).current = True
        return links
