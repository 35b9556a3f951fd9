from functools import cache
from zoneinfo import available_timezones

from django.core.exceptions import ValidationError


@cache
def zone_names() -> frozenset[str]:
    return frozenset(available_timezones() - {"localtime", "Factory"})


def validate_time_zone(name: str) -> None:
    if name not in zone_names():
        raise ValidationError("Unknown time zone. Use an IANA name such as Europe/Berlin.")


def zone_choices() -> list[tuple[str, str]]:
    return [(name, name.replace("_", " ")) for name in ["UTC", *sorted(zone_names() - {"UTC"})]]
