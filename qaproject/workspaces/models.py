import hashlib
import secrets
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar, Self
from uuid import UUID
from zoneinfo import ZoneInfo

from allauth.account.models import EmailAddress
from django.conf import settings
from django.contrib.auth.models import AbstractBaseUser, AnonymousUser, BaseUserManager, PermissionsMixin
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from uuid_utils.compat import uuid7

from qaproject.common.time_zones import validate_time_zone


def new_id() -> UUID:
    """Ids rise with time, which keeps indexes compact and gives lists their order."""
    return uuid7()


def digest(token: str) -> str:
    """Tokens are long and random, so a plain hash is enough and survives a change of SECRET_KEY."""
    return hashlib.sha256(token.encode()).hexdigest()


class Role(models.TextChoices):
    VIEWER = "viewer"
    REVIEWER = "reviewer"
    ADMIN = "admin"

    def covers(self, needed: "Role") -> bool:
        return Role.values.index(self) >= Role.values.index(needed)


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email__iexact=username)

    def create_user(self, email: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(email=email.strip().lower(), **fields)
        user.set_password(password)
        user.save()
        user.confirm_email()
        return user

    def create_superuser(self, email: str, password: str | None = None) -> "User":
        return self.create_user(email, password, is_superuser=True)


class User(AbstractBaseUser, PermissionsMixin):
    """A superuser is an operator: they run the service, and read a workspace's calls only as its member."""

    email = models.EmailField(unique=True)
    is_active = models.BooleanField(default=True)
    joined_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar[UserManager] = UserManager()
    USERNAME_FIELD = EMAIL_FIELD = "email"

    class Meta:
        constraints = [models.UniqueConstraint(Lower("email"), name="user_email_unique_in_any_case")]

    def confirm_email(self) -> None:
        """Sign-in needs a confirmed address. An invitation or an operator vouches for it; open sign-up mails a link."""
        EmailAddress.objects.filter(user=self).delete()
        EmailAddress.objects.create(user=self, email=self.email, primary=True, verified=True)

    @property
    def is_staff(self) -> bool:
        return self.is_superuser

    @property
    def may_create_workspaces(self) -> bool:
        return self.is_superuser or settings.OPEN_SIGNUP


class LivingWorkspaces(models.Manager["Workspace"]):
    def get_queryset(self) -> models.QuerySet["Workspace"]:
        return super().get_queryset().filter(deleted_at=None)


class Workspace(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    name = models.CharField(max_length=100)
    slug = models.SlugField(unique=True)
    time_zone = models.CharField(
        max_length=64,
        default="UTC",
        validators=[validate_time_zone],
        help_text="Cohort dates and the weekly maximum follow this zone.",
    )
    is_demo = models.BooleanField(default=False, help_text="Holds synthetic calls and never uses the operator's key.")
    mask_birth_dates = models.BooleanField("mask dates of birth", default=False)
    mask_phones = models.BooleanField("mask phone numbers", default=False)
    mask_emails = models.BooleanField("mask email addresses", default=False)
    retention_days = models.PositiveSmallIntegerField(
        null=True, blank=True, help_text="Calls older than this are deleted. Leave empty to keep them for ever."
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    deleted_at = models.DateTimeField(null=True, editable=False, help_text="The row stays until all it held is purged.")

    objects: ClassVar[LivingWorkspaces] = LivingWorkspaces()
    with_deleted: ClassVar[models.Manager["Workspace"]] = models.Manager()

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(retention_days__gte=1), name="retention_is_positive")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/w/{self.slug}/"

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def masking(self) -> dict[str, bool]:
        """What it masks beyond the secrets that always are."""
        return {"birth_dates": self.mask_birth_dates, "phones": self.mask_phones, "emails": self.mask_emails}


class Owned(models.Model):
    """A row of one workspace. Code sets the workspace from the row's parent, never from input."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    workspace = models.ForeignKey(Workspace, models.CASCADE, editable=False)

    class Meta:
        abstract = True


class Membership(Owned):
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "user"], name="one_membership_per_user")]

    def __str__(self) -> str:
        return f"{self.user} in {self.workspace}"

    def may(self, needed: Role) -> bool:
        return Role(self.role).covers(needed)

    @property
    def is_admin(self) -> bool:
        return self.may(Role.ADMIN)


class Departure(Owned):
    """Someone has lost their access. It is deleted once the workspace's alerts no longer mail them."""

    email = models.EmailField()
    actor = models.CharField(max_length=255)
    at = models.DateTimeField(default=timezone.now)


class Invitation(Owned):
    """Deleted when it is accepted. Only the hash of its link's token is stored."""

    email = models.EmailField()
    role = models.CharField(max_length=10, choices=Role)
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    hashed = models.CharField(max_length=64, db_index=True, editable=False)
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "email"], name="one_invitation_per_address")]

    def __str__(self) -> str:
        return self.email

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= timezone.now()


class ApiKey(Owned):
    name = models.CharField(max_length=100)
    role = models.CharField(max_length=10, choices=Role)
    prefix = models.CharField(max_length=12, editable=False)
    hashed = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return f"API key “{self.name}” ({self.prefix}…)"

    @classmethod
    def issue(cls, *, workspace: Workspace, name: str, role: Role) -> tuple[Self, str]:
        """The key and its token. Only the hash is stored, so this is the one time the token can be shown."""
        token = "cqa_" + secrets.token_urlsafe(32)
        key = cls.objects.create(workspace=workspace, name=name, role=role, prefix=token[:10], hashed=digest(token))
        return key, token


@dataclass(frozen=True)
class Operator:
    """A user who acts from the operator site, and so need not be a member."""

    user: AbstractBaseUser | AnonymousUser

    def __str__(self) -> str:
        return f"{self.user} (operator)"


class Program(StrEnum):
    COMMAND_LINE = "Command line"
    DEMO = "Demo"


# Whoever makes a change. Records keep the name as text, so they outlive the user or key.
Actor = User | ApiKey | Operator | Program


class Activity(Owned):
    """One line of the activity log. It outlives calls, so it holds none of their text."""

    actor = models.CharField(max_length=255)
    action = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["workspace", "id"], name="activity_by_time")]

    @classmethod
    def record(cls, *, workspace: Workspace, actor: Actor, action: str) -> None:
        cls.objects.create(workspace=workspace, actor=str(actor), action=action)


class Notice(Owned):
    """Something that a workspace's admins, or one member, must know: mailed once, and shown until it is cleared."""

    member = models.ForeignKey(Membership, models.CASCADE, null=True, related_name="+", help_text="Null for admins.")
    topic = models.CharField(max_length=255)
    subject = models.CharField(max_length=255)
    body = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    mailed_at = models.DateTimeField(null=True)
    dismissed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "topic"], name="one_notice_per_topic")]
        indexes = [models.Index(fields=["created_at"], condition=models.Q(mailed_at=None), name="notice_unmailed")]
