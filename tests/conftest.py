import pytest
from hypothesis import settings as hypothesis_settings

from qaproject.workspaces.models import Membership, Role, User
from qaproject.workspaces.new_workspace import create_workspace
from tests.clients import api_client, signed_in
from tests.fake_llm import FakeLLM

pytest_plugins = ["tests.private_database"]

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
hypothesis_settings.load_profile("seeded")


@pytest.fixture
def owner(db):
    return User.objects.create_user("owner@example.com", "owner-password")


@pytest.fixture
def workspace(owner):
    return create_workspace(name="Clinic", admin=owner)


@pytest.fixture
def teammate(workspace):
    user = User.objects.create_user("teammate@example.com", "teammate-password")
    Membership.objects.create(workspace=workspace, user=user, role=Role.REVIEWER)
    return user


@pytest.fixture
def outsider(db):
    return User.objects.create_user("outsider@example.com", "outsider-password")


@pytest.fixture
def other_workspace(outsider):
    return create_workspace(name="Airline", admin=outsider)


@pytest.fixture
def api(workspace):
    return api_client(workspace)


@pytest.fixture
def pages(owner, workspace):
    """The owner's signed-in test client."""
    return signed_in(owner)


@pytest.fixture
def llm(settings):
    """Makes a loopback server the operator's judge. It gets no patience, so one failure is an outage."""
    with FakeLLM() as server:
        settings.OPENAI_API_KEY, settings.OPENAI_BASE_URL = "operator-key", server.url
        settings.JUDGE_PATIENCE_SECONDS = 0
        yield server
