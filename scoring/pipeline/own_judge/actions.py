"""Setting, trying and removing a workspace's own judge."""

from django.db import transaction

from cohorts.calls.transcript import Transcript, Turn
from cohorts.rubric import CriterionSpec, Rubric
from qaproject.common.outbound import release_database
from qaproject.workspaces.models import Activity, Actor, Notice, Workspace
from scoring.models import JudgeHealth, WorkspaceJudge
from scoring.pipeline import health
from scoring.pipeline.judges import Answer, Case, LlmJudge
from scoring.pipeline.servers import LlmServer

SAMPLE_CALL = Transcript(
    external_id="sample",
    turns=(
        Turn(role="agent", text="Good morning, how can I help?"),
        Turn(role="caller", text="When do you close today?"),
        Turn(role="agent", text="We close at six."),
    ),
)
SAMPLE_RUBRIC = Rubric(criteria=(CriterionSpec(name="Greeting", description="The agent greets the caller."),))


@transaction.atomic
def save_judge(*, choice: WorkspaceJudge, actor: Actor) -> None:
    choice.save()
    _start_afresh(choice.workspace)
    action = f"Set the judge to {choice.model} at {choice.base_url}"
    Activity.record(workspace=choice.workspace, actor=actor, action=action)


@transaction.atomic
def remove_judge(*, workspace: Workspace, actor: Actor) -> None:
    removed, _ = WorkspaceJudge.objects.filter(workspace=workspace).delete()
    if removed:
        _start_afresh(workspace)
        Activity.record(workspace=workspace, actor=actor, action="Removed the workspace's own judge")


def try_judge(choice: WorkspaceJudge) -> Answer:
    """Has a made-up call judged the way real ones are. If the judge in use was paused, success resumes it."""
    server = LlmServer(choice.base_url, choice.api_key, choice.model, choice.workspace_id)
    release_database()
    answer = LlmJudge(server).consult(Case(SAMPLE_CALL, SAMPLE_RUBRIC))
    if answer.failure is None:
        health.resume(server)
    return answer


def _start_afresh(workspace: Workspace) -> None:
    """The pauses and failures of the last settings say nothing about the next."""
    JudgeHealth.objects.filter(workspace=workspace).delete()
    Notice.objects.filter(workspace=workspace, topic__startswith="judge-paused:").delete()
