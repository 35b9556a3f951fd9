from django.urls import path

from qaproject.workspaces.pages import activity, api_keys, members, notices

urlpatterns = [
    path("notices/<uuid:notice_id>/dismiss/", notices.dismiss, name="notice-dismiss"),
    path("settings/members/", members.index, name="members"),
    path("settings/members/leave/", members.leave, name="member-leave"),
    path("settings/members/<uuid:membership_id>/role/", members.change_role, name="member-role"),
    path("settings/members/<uuid:membership_id>/remove/", members.remove, name="member-remove"),
    path("settings/invitations/<uuid:invitation_id>/withdraw/", members.withdraw, name="invitation-withdraw"),
    path("settings/api-keys/", api_keys.index, name="api-keys"),
    path("settings/api-keys/<uuid:key_id>/revoke/", api_keys.revoke, name="api-key-revoke"),
    path("settings/activity/", activity.index, name="activity"),
]
