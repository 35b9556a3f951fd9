"""Tags and filters that every template has without loading them."""

from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache

from django import template
from django.utils import timezone
from django.utils.dateformat import format as format_date
from django.utils.html import format_html
from django.utils.timesince import timesince
from lucide.templatetags.lucide import lucide

from qaproject.workspaces.frame import Frame

register = template.Library()
MISSING = "—"


@register.simple_tag(takes_context=True)
def page_frame(context: template.RequestContext) -> Frame:
    return Frame(context.request)


@register.simple_tag
@cache
def icon(name: str, size: int = 16) -> str:
    """Decoration only: the text beside it, or the control's label, carries the meaning."""
    return lucide(name, size=size, aria_hidden="true", **{"class": "icon"})


@register.filter
def when(moment: datetime | None) -> str:
    if not moment:
        return MISSING
    local = timezone.localtime(moment)
    return _time(moment, format_date(local, "M j, H:i" if local.year == timezone.localdate().year else "M j Y, H:i"))


@register.filter
def ago(moment: datetime | None) -> str:
    if not moment:
        return MISSING
    recent = timezone.now() - moment < timedelta(minutes=1)
    return _time(moment, "just now" if recent else f"{timesince(moment, depth=1)} ago")


@register.filter
def unit_price(dollars: Decimal) -> str:
    """At least cents, and every further digit that the price has."""
    whole, _, fraction = f"{dollars:f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def _time(moment: datetime, text: str) -> str:
    exact = f"{format_date(timezone.localtime(moment), 'D, M j Y, H:i:s')} {timezone.get_current_timezone_name()}"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, text)
