"""A real OpenID Connect provider on a loopback port."""

from contextlib import contextmanager

import pytest
import requests
from oidc_provider_mock import run_server_in_thread


@contextmanager
def running_provider():
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread() as server:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        patch.setenv("NO_PROXY", "localhost")
        yield f"http://localhost:{server.server_port}"


def use_provider(settings, url):
    settings.OIDC_ISSUER, settings.OIDC_NAME = url, "Acme ID"
    settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = "callqa", "client-secret"


def add_person(url, sub, email, verified=True):
    requests.put(f"{url}/users/{sub}", json={"email": email, "email_verified": verified}).raise_for_status()
