import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

LONGEST_ADDRESS = 254


class EmailsField(forms.CharField):
    """Addresses in one line, parted by commas, semicolons or spaces."""

    def __init__(self, *, most: int, **options: Any) -> None:
        super().__init__(max_length=(LONGEST_ADDRESS + 1) * most, **options)
        self.most = most

    def clean(self, value: Any) -> list[str]:
        emails = re.findall(r"[^\s,;]+", super().clean(value))
        if self.required and not emails:
            raise ValidationError(self.error_messages["required"])
        if len(emails) > self.most:
            raise ValidationError(f"Enter at most {self.most} addresses.")
        for email in emails:
            try:
                validate_email(email if len(email) <= LONGEST_ADDRESS else "")
            except ValidationError:
                raise ValidationError(f"“{email}” is not an email address.") from None
        return emails
