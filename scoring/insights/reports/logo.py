"""The workspace's logo. Its kind is told by its content, whatever the file is called."""

import re

from django.core.exceptions import ValidationError
from django.db import transaction

from qaproject.workspaces.models import Activity, Actor, Workspace
from scoring.insights.reports.models import Logo

MAX_BYTES = 500 * 1024
KINDS = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n.{4}IHDR.*IEND", re.DOTALL),
    "image/jpeg": re.compile(rb"\xff\xd8\xff.*\xff\xd9", re.DOTALL),
    "image/webp": re.compile(rb"RIFF.{4}WEBPVP8", re.DOTALL),
    # Without its namespace, a browser draws nothing.
    "image/svg+xml": re.compile(
        rb"(?:\xef\xbb\xbf)?\s*(?:<[?!][^>]*>\s*){0,50}<svg\s[^>]*xmlns=.http://www\.w3\.org/2000/svg.*</svg>",
        re.DOTALL,
    ),
}


@transaction.atomic
def set_logo(*, workspace: Workspace, content: bytes, actor: Actor) -> None:
    """Raises ValidationError."""
    if len(content) > MAX_BYTES:
        raise ValidationError(f"A logo may be {MAX_BYTES // 1024} KB. It is shown 48 pixels high.")
    if not (kind := next((kind for kind, shape in KINDS.items() if shape.match(content)), None)):
        raise ValidationError("This is not a whole PNG, JPEG, WebP or SVG image.")
    Logo.objects.update_or_create(workspace=workspace, defaults={"media_type": kind, "content": content})
    Activity.record(workspace=workspace, actor=actor, action="Set the logo")


@transaction.atomic
def remove_logo(*, workspace: Workspace, actor: Actor) -> None:
    if Logo.objects.filter(workspace=workspace).delete()[0]:
        Activity.record(workspace=workspace, actor=actor, action="Removed the logo")
