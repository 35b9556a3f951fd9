"""Secrets at rest. The first of ENCRYPTION_KEYS encrypts; any of them decrypts, which lets a key be rotated."""

from typing import Any

from cryptography.fernet import Fernet, MultiFernet
from django.conf import settings
from django.db import models


def cipher() -> MultiFernet:
    return MultiFernet([Fernet(key) for key in settings.ENCRYPTION_KEYS])


class EncryptedTextField(models.TextField):
    """Plain text in Python and a Fernet token in the database. It cannot be filtered on."""

    def get_prep_value(self, value: Any) -> str | None:
        return cipher().encrypt(value.encode()).decode() if value else value

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> str | None:
        return cipher().decrypt(value).decode() if value else value


class EncryptedBinaryField(models.BinaryField):
    """The same for bytes."""

    def get_prep_value(self, value: Any) -> bytes | None:
        return cipher().encrypt(bytes(value)) if value else value

    def from_db_value(self, value: bytes | None, expression: Any, connection: Any) -> bytes | None:
        return cipher().decrypt(bytes(value)) if value else value
