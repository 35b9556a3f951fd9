import pytest

from tests.factories import add_cohort


@pytest.fixture
def cohort(workspace):
    return add_cohort(workspace, metrics=[{"name": "hallucination"}, {"name": "tool_call_accuracy"}])
