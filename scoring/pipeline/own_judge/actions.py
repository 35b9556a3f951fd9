"""Setting, trying and removing a workspace's own judge."""

from dataclasses import dataclass

from django.db import transaction

from billing.models import Purpose
from qaproject.workspaces.models import Activity, Actor, Notice, Workspace
from scoring.pipeline import health, queue
from scoring.pipeline.judges import Answer, Case, LlmJudge
from scoring.pipeline.llm.dialect import absences
from scoring.pipeline.llm.records import llm_client
from scoring.pipeline.models import JudgeHealth, ServerTrait, WorkspaceJudge
from scoring.pipeline.own_judge.sample import sample_call, sample_rubric
from scoring.pipeline.servers import own_server


@dataclass(frozen=True)
class JudgeTest:
    answer: Answer
    adaptations: list[str]


@transaction.atomic
def save_judge(*, choice: WorkspaceJudge, actor: Actor) -> None:
    choice.save()
    _start_afresh(choice.workspace, keep=own_server(choice).key)
    action = f"Set the judge to {choice.model} at {choice.base_url}"
    Activity.record(workspace=choice.workspace, actor=actor, action=action)


@transaction.atomic
def remove_judge(*, workspace: Workspace, actor: Actor) -> None:
    removed, _ = WorkspaceJudge.objects.filter(workspace=workspace).delete()
    if removed:
        _start_afresh(workspace)
        Activity.record(workspace=workspace, actor=actor, action="Removed the workspace's own judge")


def try_judge(choice: WorkspaceJudge) -> JudgeTest:
    """Has a made-up call judged the way real ones are, learning the server anew. A pass resumes the judge in use."""
    server, workspace = own_server(choice), Workspace.objects.get(pk=choice.workspace_id)
    case = Case(sample_call(), sample_rubric(workspace))
    ServerTrait.objects.filter(server=server.key).delete()
    with llm_client(server, workspace=workspace, purpose=Purpose.TEST) as llm:
        answer = LlmJudge(server).consult(case, llm)
    if answer.failure is None and health.resume(server):
        queue.retry_failed(workspace)
    return JudgeTest(answer, absences(llm.traits))


def _start_afresh(workspace: Workspace, *, keep: str = "") -> None:
    """The pauses and failures of the last settings say nothing about the next."""
    JudgeHealth.objects.filter(workspace=workspace).delete()
    ServerTrait.objects.filter(workspace=workspace).exclude(server=keep).delete()
    Notice.objects.filter(workspace=workspace, topic__startswith="judge-paused:").delete()
    queue.retry_failed(workspace)
