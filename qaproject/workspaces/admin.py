"""The operator site: users, memberships, invitations and beat's schedules. billing/admin.py adds workspaces."""

from typing import Any

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django import forms
from django.contrib import admin, messages
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.forms import AdminUserCreationForm
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_celery_beat import admin as beat_admin
from django_celery_beat import models as beat

from qaproject.workspaces import invitations, members
from qaproject.workspaces.admin_sites import ReadOnlyAdmin, operator_site
from qaproject.workspaces.models import Invitation, Membership, Operator, Role, User, Workspace


class UserForm(forms.ModelForm[User]):
    class Meta:
        model = User
        fields = ["email", "is_active", "is_superuser"]
        labels = {"is_active": "May sign in", "is_superuser": "Operator"}
        help_texts = {"is_superuser": "Runs the service, and reads a workspace's calls only as its member."}
        error_messages = {"email": {"unique": "Another user has this address."}}

    def clean_email(self) -> str:
        return self.cleaned_data["email"].lower()


class NewUserForm(UserForm, AdminUserCreationForm[User]):
    pass


@admin.register(User, site=operator_site)
class UserAdmin(auth_admin.UserAdmin[User]):
    form, add_form = UserForm, NewUserForm
    add_form_template = None
    change_form_template = "admin/user_change_form.html"
    fieldsets = [(None, {"fields": ["email", "is_active", "is_superuser", "last_login", "joined_at"]})]
    add_fieldsets = [(None, {"fields": ["email", "password1", "password2", "is_active", "is_superuser"]})]
    list_display = ["email", "is_active", "is_operator", "last_login"]
    list_filter = ["is_active"]
    search_fields = ["email"]
    ordering = ["email"]
    filter_horizontal = []
    actions = ["turn_off_two_factor", "unlink_sign_on"]

    @admin.display(description="Operator", boolean=True, ordering="is_superuser")
    def is_operator(self, user: User) -> bool:
        return user.is_superuser

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        """Operators cannot lock themselves out, so one always remains."""
        return ["last_login", "joined_at", *(["is_active", "is_superuser"] if obj == request.user else [])]

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.save()
        if "email" in form.changed_data:
            obj.confirm_email()
        if "is_active" in form.changed_data and not obj.is_active:
            for membership in obj.memberships.all():
                members.note_departure(membership=membership, actor=Operator(request.user))

    @admin.action(description="Turn off two-factor sign-in")
    def turn_off_two_factor(self, request: HttpRequest, users: QuerySet[User]) -> None:
        Authenticator.objects.filter(user__in=users).delete()
        for user in users:
            self.log_change(request, user, "Turned off two-factor sign-in.")
        self.message_user(request, "They now sign in with their password alone.")

    @admin.action(description="Unlink single sign-on")
    def unlink_sign_on(self, request: HttpRequest, users: QuerySet[User]) -> None:
        SocialAccount.objects.filter(user__in=users).delete()
        for user in users:
            self.log_change(request, user, "Unlinked single sign-on.")
        self.message_user(request, "They now need a password. Whoever has none can reset it by mail.")


class MembershipForm(forms.ModelForm[Membership]):
    # A row's own workspace column is never editable, so the choice goes by another name.
    joins = forms.ModelChoiceField(Workspace.objects.order_by("name"), label="Workspace", required=False)

    class Meta:
        model = Membership
        fields = ["user", "role"]
        help_texts = {"role": members.ROLE_HELP}

    def clean(self) -> None:
        workspace, user = self.cleaned_data.get("joins"), self.cleaned_data.get("user")
        if not self.instance._state.adding:
            if self.cleaned_data.get("role") != Role.ADMIN:
                members.require_another_admin(self.instance)
        elif workspace is None:
            self.add_error("joins", "Choose a workspace.")
        elif workspace.membership_set.filter(user=user).exists():
            self.add_error("user", "This user is already a member.")


@admin.register(Membership, site=operator_site)
class MembershipAdmin(admin.ModelAdmin[Membership]):
    """Every change shows in the workspace's activity log, so an operator cannot let themselves in unseen."""

    form = MembershipForm
    list_display = ["user", "workspace", "role"]
    list_select_related = ["user", "workspace"]
    list_filter = ["role"]
    search_fields = ["user__email", "workspace__name"]
    ordering = ["workspace__name", "user__email"]
    actions = None

    def get_fields(self, request: HttpRequest, obj: Membership | None = None) -> Any:
        return ["workspace" if obj else "joins", "user", "role"]

    def get_readonly_fields(self, request: HttpRequest, obj: Membership | None = None) -> list[str]:
        return ["workspace", "user"] if obj else []

    def has_delete_permission(self, request: HttpRequest, obj: Membership | None = None) -> bool:
        return obj is None or not members.is_last_admin(obj)

    def save_model(self, request: HttpRequest, obj: Membership, form: Any, change: bool) -> None:
        role, actor = Role(obj.role), Operator(request.user)
        if change:
            self._report(request, members.change_role(membership=obj, role=role, actor=actor))
        else:
            obj.workspace = form.cleaned_data["joins"]
            obj.pk = members.add_member(workspace=obj.workspace, user=obj.user, role=role, actor=actor).pk

    def delete_model(self, request: HttpRequest, obj: Membership) -> None:
        self._report(request, members.remove_member(membership=obj, actor=Operator(request.user)))

    def _report(self, request: HttpRequest, withdrawn: list[str]) -> None:
        if withdrawn:
            self.message_user(request, members.withdrawal_warning(withdrawn), messages.WARNING)


@admin.register(Invitation, site=operator_site)
class InvitationAdmin(ReadOnlyAdmin):
    list_display = ["email", "workspace", "role", "invited_by", "expires_at"]
    list_display_links = None
    list_select_related = ["workspace", "invited_by"]
    search_fields = ["email"]
    ordering = ["email"]
    actions = ["show_new_link"]

    @admin.action(description="Show a new link to pass on")
    def show_new_link(self, request: HttpRequest, chosen: QuerySet[Invitation]) -> HttpResponse | None:
        if len(chosen) != 1:
            self.message_user(request, "Choose one invitation at a time.", messages.WARNING)
            return None
        self.log_change(request, chosen[0], "Made a new link.")
        context = {"invitation": chosen[0], "link": invitations.renew_link(chosen[0])}
        return render(request, "workspaces/invitation_link.html", context)


@admin.register(beat.PeriodicTask, site=operator_site)
class PeriodicTaskAdmin(beat_admin.PeriodicTaskAdmin):
    # The library's own template has an inline script, which the content security policy blocks.
    change_form_template = None


operator_site.register(beat.IntervalSchedule, beat_admin.IntervalScheduleAdmin)
operator_site.register(beat.CrontabSchedule, beat_admin.CrontabScheduleAdmin)
operator_site.register(beat.ClockedSchedule, beat_admin.ClockedScheduleAdmin)
