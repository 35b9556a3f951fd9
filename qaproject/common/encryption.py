"""Secrets at rest. The first of ENCRYPTION_KEYS encrypts; any of them decrypts, which lets a key be rotated."""

from dataclasses import dataclass
from typing import Any, NoReturn

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.db import models


class CannotDecrypt(Exception):
    def __init__(self) -> None:
        super().__init__("A stored value was encrypted with a key that is not in CALLQA_ENCRYPTION_KEYS.")


@dataclass(frozen=True)
class Unreadable:
    """Stands for a value that no key opens. Its row still loads, so it cannot stop a query that serves others.

    It is never taken for an empty secret, and saving the row keeps the token for when the key is back.
    """

    token: Any

    def _refuse(self, *_: object) -> NoReturn:
        raise CannotDecrypt

    __str__ = __bytes__ = encode = _refuse


def cipher() -> MultiFernet:
    return MultiFernet([Fernet(key) for key in settings.ENCRYPTION_KEYS])


class EncryptedTextField(models.TextField):
    """Plain text in Python and a Fernet token in the database. It cannot be filtered on."""

    def get_prep_value(self, value: Any) -> str | None:
        if isinstance(value, Unreadable):
            return value.token
        return cipher().encrypt(value.encode()).decode() if value else value

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> str | Unreadable | None:
        try:
            return cipher().decrypt(value).decode() if value else value
        except InvalidToken:
            return Unreadable(value)


class EncryptedBinaryField(models.BinaryField):
    """The same for bytes."""

    def get_prep_value(self, value: Any) -> bytes | None:
        if isinstance(value, Unreadable):
            return value.token
        return cipher().encrypt(bytes(value)) if value else value

    def from_db_value(self, value: bytes | None, expression: Any, connection: Any) -> bytes | Unreadable | None:
        try:
            return cipher().decrypt(bytes(value)) if value else value
        except InvalidToken:
            return Unreadable(bytes(value or b""))
