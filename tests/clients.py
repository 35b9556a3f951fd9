from django.test import Client
from rest_framework.test import APIClient

from qaproject.workspaces.models import ApiKey, Role


def api_client(workspace, role=Role.ADMIN):
    _, token = ApiKey.issue(workspace=workspace, name="Test", role=role)
    client = APIClient()
    client.default_format = "json"
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {token}")
    return client


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client
