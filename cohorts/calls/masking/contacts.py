"""Phone numbers and email addresses, which are masked on request."""

import re

from cohorts.calls.masking.numbers import Line
from cohorts.calls.masking.words import count_digits

PHONE, EMAIL = "[phone number]", "[email address]"
EMAIL_ADDRESS = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
    r"|\b[\w.+-]{1,64}(?: (?:dot|underscore|dash) \w{1,64}){0,4} at [\w-]{1,63}(?: dot [a-z]{2,24}){1,3}\b"
    r"|\b[\w.+-]{1,64}(?: (?:dot|underscore|dash) \w{1,64}){0,4} at (?:gmail|yahoo|hotmail|outlook|icloud)\.com\b",
    re.IGNORECASE,
)
PHONE_NUMBER = re.compile(
    r"(?<![\w+])(?<!\d[.-])(?:\+\d(?:[ .()-]{0,2}\d){7,14}"  # international
    r"|(?:1[ .-]?)?\(?[2-9]\d\d\)?[ .-]?\d{3}[ .-]?\d{4}"  # North American
    r"|\(?0[1-9]\d{0,3}\)?[ /-]?\d{3,4}[ -]?\d{3,4}|0[1-9](?:[ .]\d\d){4}"  # national, with a leading zero
    r"|[2-9]\d\d-\d{4})(?![\w]|[.-]\d)"
)


def mask_emails(text: str) -> str:
    return EMAIL_ADDRESS.sub(EMAIL, text)


def mask_phones(text: str) -> str:
    if count_digits(text.lower()) < 7:
        return text
    text = PHONE_NUMBER.sub(PHONE, text)
    line = Line(0, "", text)
    dictated = (
        (number.start, number.end, PHONE)
        for number in line.numbers
        if 7 <= len(number.digits) <= 15
        and sum(len(group.digits) == 1 or text[group.start].isalpha() for group in number.groups) >= 5
    )
    return line.with_markers(dictated)
