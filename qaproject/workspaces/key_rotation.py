"""Re-encrypting all that is stored with the newest key, while the service runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from allauth.mfa.models import Authenticator
from cryptography.fernet import Fernet, InvalidToken
from django.apps import apps
from django.conf import settings
from django.db import models, transaction
from django.db.models import ExpressionWrapper, F, Value

from qaproject.common.encryption import EncryptedBinaryField, EncryptedTextField, cipher

# How each kind of encrypted field is stored, and how many of its values are held in memory at once.
STORAGE: dict[type[models.Field], tuple[models.Field, int]] = {
    EncryptedTextField: (models.TextField(), 100),
    EncryptedBinaryField: (models.BinaryField(), 5),
}


@dataclass
class Rotation:
    place: str
    rotated: int = 0
    current: int = 0
    unreadable: int = 0

    def renew(self, token: str | bytes) -> Any:
        """The token under the newest key, or the same token if it needs no change or no key opens it."""
        try:
            Fernet(settings.ENCRYPTION_KEYS[0]).extract_timestamp(token)
        except InvalidToken:
            pass
        else:
            self.current += 1
            return token
        try:
            renewed = cipher().rotate(token)
        except InvalidToken:
            self.unreadable += 1
            return token
        self.rotated += 1
        return renewed.decode() if isinstance(token, str) else renewed


def rotate_keys() -> Iterator[Rotation]:
    for model in apps.get_models():
        for field in model._meta.local_fields:
            for kind, (stored_as, at_once) in STORAGE.items():
                if isinstance(field, kind):
                    yield _rotate_field(model, field.name, stored_as, at_once)
    yield _rotate_second_factors()


def _rotate_field(model: type[models.Model], name: str, stored_as: models.Field, at_once: int) -> Rotation:
    rotation = Rotation(f"{model._meta.label}.{name}")
    rows: Any = model._base_manager.annotate(stored_token=ExpressionWrapper(F(name), output_field=stored_as))
    rest = tokens = rows.filter(stored_token__isnull=False).order_by("pk").values_list("pk", "stored_token")
    while batch := list(rest[:at_once]):
        for pk, token in batch:
            if token and (renewed := rotation.renew(token)) != token:
                # Only if the token still stands: a value saved meanwhile must not be undone.
                rows.filter(pk=pk, stored_token=token).update(**{name: Value(renewed, output_field=stored_as)})
        rest = tokens.filter(pk__gt=batch[-1][0])
    return rotation


def _rotate_second_factors() -> Rotation:
    """django-allauth keeps its tokens inside a JSON column."""
    rotation = Rotation("mfa.Authenticator.data")
    for pk in list(Authenticator.objects.values_list("pk", flat=True)):
        with transaction.atomic():
            for factor in Authenticator.objects.filter(pk=pk).select_for_update():
                for name in factor.data.keys() & {"secret", "seed"}:
                    factor.data[name] = rotation.renew(factor.data[name])
                factor.save(update_fields=["data"])
    return rotation
