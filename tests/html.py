"""Reading a page as its user would: by its words and its links."""

import html
import re
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.html import strip_tags


def url_of(route, owned, **query):
    return f"{reverse(route, args=[owned.workspace.slug, owned.pk])}?{urlencode(query)}".rstrip("?")


def words(response):
    return " ".join(html.unescape(strip_tags(response.text)).split())


def links(response, containing):
    found = map(html.unescape, re.findall(r'href="([^"]*)"', response.text))
    return list(dict.fromkeys(link for link in found if containing in link))


def listed(response):
    return [result.call.external_id for result, _ in response.context["rows"]]


def hidden_fields(response):
    """Of several forms with a field of one name, the last one's."""
    inputs = (dict(re.findall(r'([\w-]+)="([^"]*)"', tag)) for tag in re.findall(r"<input[^>]*>", response.text))
    return {each["name"]: html.unescape(each.get("value", "")) for each in inputs if each.get("type") == "hidden"}
