"""Form fields for another service's key, and the rule that a stored key stays with its address."""

from django import forms
from django.core.validators import RegexValidator

from qaproject.common.outbound import validate_base_url

KEY_STORED = "Stored. Leave empty to keep it"
TYPE_IT_AGAIN = "Enter the key again. A stored key is never sent to a new address."


def secret_field(label: str, help_text: str = "") -> forms.CharField:
    """Never rendered with its value, and kept out of the browser's password manager."""
    return forms.CharField(
        label=label,
        help_text=help_text,
        required=False,
        max_length=4000,
        validators=[RegexValidator(r"\A[!-~]+\Z", "A key has no spaces or special letters. Copy it again.")],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class BaseUrlField(forms.CharField):
    default_validators = [validate_base_url]

    def to_python(self, value: object) -> str:
        return (super().to_python(value) or "").rstrip("/")
