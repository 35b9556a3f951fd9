"""What is sent: a message, and its body for each channel."""

import html
import json
from dataclasses import dataclass

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from pydantic import BaseModel

from qaproject.workspaces.models import Workspace
from scoring.notifications.deliveries.models import Channel


@dataclass(frozen=True)
class Message:
    """A webhook gets `event` and `data`. People get the rest."""

    event: str
    data: BaseModel
    title: str
    text: str
    url: str


def page_url(route: str, workspace: Workspace, *ids: object) -> str:
    return settings.PUBLIC_URL + reverse(route, args=[workspace.slug, *ids])


def webhook_body(event: str, data: BaseModel) -> str:
    return json.dumps({"type": event, "timestamp": timezone.now().isoformat(), "data": data.model_dump(mode="json")})


def body_for(channel: str, message: Message) -> str:
    title = " ".join(message.title.split())
    if channel == Channel.EMAIL:
        return json.dumps({"subject": title, "text": f"{message.text}\n\n{message.url}\n"})
    if channel == Channel.SLACK:
        # Unescaped, a name such as <!channel> would ping everybody.
        title, text, url = (html.escape(part, quote=False) for part in (title, message.text, message.url))
        return json.dumps({"text": f"*{title}*\n{text}\n<{url}|Open in CallQA>", "unfurl_links": False})
    return webhook_body(message.event, message.data)
