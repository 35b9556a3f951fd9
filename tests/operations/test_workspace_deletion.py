from django.apps import apps
from django.contrib.admin.models import ADDITION, LogEntry
from django.db import connection
from django.db.models import CASCADE
from django.test import Client
from django.utils import timezone
from model_bakery import baker

from cohorts.calls.models import Call
from qaproject.workspaces.models import Membership, Role, Workspace
from qaproject.workspaces.new_workspace import create_workspace
from scoring.models import Evaluation, Result
from scoring.notifications.alerts.models import Alert, Incident
from scoring.notifications.deliveries.models import Delivery, Destination
from scoring.operations.workspaces import tables
from scoring.operations.workspaces.deletion import ALL_CLEAR_WAIT, delete_workspace, purge_some
from scoring.results.models import Change, Tally
from scoring.results.rollups import fold_some, result_count
from tests.factories import a_call, add_calls, add_cohort, settle
from tests.operations.tables import tables_holding
from tests.test_isolation import SECRET, Holdings

TENANT_TABLES = [model for model in apps.get_models() if hasattr(model, "workspace_id")]
baker.generators.add("qaproject.common.encryption.EncryptedBinaryField", SECRET.encode)
baker.generators.add("qaproject.common.encryption.EncryptedTextField", lambda: SECRET)
URL = "/w/clinic/settings/delete/"


def with_a_row_in_every_table(workspace):
    held = Holdings(workspace)
    fold_some()
    add_calls(workspace, a_call("waiting", SECRET))

    def row_of(model):
        if model not in TENANT_TABLES:
            return workspace if model is Workspace else baker.make(model)
        if not (rows := model._base_manager.filter(workspace_id=workspace.pk)).exists():
            fields = [field for field in model._meta.concrete_fields if not (field.null or field.generated)]
            links = {field.attname: row_of(field.related_model).pk for field in fields if field.is_relation}
            blanks = [
                field.name for field in fields if field.blank and field.get_default() is None and not field.primary_key
            ]
            row = baker.prepare(model, _fill_optional=blanks, **links | {"workspace_id": workspace.pk})
            model._base_manager.bulk_create([row])
        return rows[0]

    for model in TENANT_TABLES:
        row_of(model)
    return held


def allow_made_up_values():
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT conrelid::regclass::text, conname FROM pg_constraint WHERE contype = 'c' AND conrelid > 0"
        )
        checks = cursor.fetchall()
        connection.check_constraints()
        for table, name in checks:
            cursor.execute(f'ALTER TABLE {table} DROP CONSTRAINT "{name}"')


def purge():
    steps = 0
    while purge_some():
        steps += 1
        # Foreign keys are checked at each chunk's commit.
        connection.check_constraints()
    return steps


def test_every_table_is_emptied_of_the_workspace_and_of_no_other(workspace, other_workspace, owner):
    allow_made_up_values()
    neighbour, held = with_a_row_in_every_table(other_workspace), with_a_row_in_every_table(workspace)
    assert all(model._base_manager.filter(workspace_id=workspace.pk).exists() for model in TENANT_TABLES)
    LogEntry.objects.log_actions(owner.pk, workspace.cohort_set.all(), ADDITION)
    add_calls(other_workspace, a_call("unfolded"))
    untouched = neighbour.snapshot()
    delete_workspace(workspace=workspace, actor=owner)
    Workspace.with_deleted.exclude(deleted_at=None).update(deleted_at=timezone.now() - ALL_CLEAR_WAIT)
    purge()
    assert held.snapshot() == set() and neighbour.snapshot() == untouched
    assert tables_holding(str(workspace.pk)) == set() and not LogEntry.objects.exists()


def test_every_table_can_be_purged_by_an_index(db):
    """Without one, each chunk of a large workspace would read the whole table."""
    with connection.cursor() as cursor:
        for table in tables.in_purge_order():
            indexes = connection.introspection.get_constraints(cursor, table._meta.db_table).values()
            leading = {each["columns"][0] for each in indexes if each["columns"] and (each["index"] or each["unique"])}
            assert "workspace_id" in leading, table


def test_only_a_results_few_evaluations_go_in_its_chunk():
    """Any other cascade could make one step as large as the workspace."""
    order = tables.in_purge_order()
    cascades = {
        (table, field.related_model)
        for table in order
        for field in table._meta.concrete_fields
        if field.related_model in order[: order.index(table)] and field.remote_field.on_delete is CASCADE
    }
    assert cascades == {(Evaluation, Result)}


def test_no_step_deletes_more_than_a_chunk_and_workspaces_take_turns(workspace, other_workspace, owner, monkeypatch):
    monkeypatch.setattr(tables, "CHUNK", 10)
    add_cohort(workspace), add_cohort(workspace, "Second")
    add_calls(workspace, *(a_call(number, SECRET) for number in range(60)))
    settle()
    fold_some()
    delete_workspace(workspace=workspace, actor=owner)
    delete_workspace(workspace=other_workspace, actor=owner)
    counts = [model.objects.count() for model in (Call, Result, Evaluation, Tally)]
    assert counts[:3] == [60, 120, 120]
    small_one_went_first = False
    while purge_some():
        before, counts = counts, [model.objects.count() for model in (Call, Result, Evaluation, Tally)]
        assert all(0 <= was - left <= 10 for was, left in zip(before, counts, strict=True))
        assert not Change.objects.exists()
        small_one_went_first |= any(counts) and Workspace.with_deleted.count() == 1
    assert small_one_went_first and tables_holding(SECRET) == set() and not Workspace.with_deleted.exists()


def test_it_needs_the_name_and_then_closes_every_way_in(
    pages, api, workspace, teammate, mailoutbox, django_capture_on_commit_callbacks
):
    Membership.objects.filter(user=teammate).update(role=Role.ADMIN)
    hook = baker.make("connections.Connection", workspace=workspace, source="retell", method="webhook")
    hook_url = f"/hooks/{hook.pk}"
    add_cohort(workspace)
    add_calls(workspace, a_call())
    assert "not the name of this workspace" in pages.post(URL, {"name": "clinic"}).text
    assert (api.get("/qa/cohorts").status_code, Client().get(hook_url, follow=True).status_code) == (200, 200)

    with django_capture_on_commit_callbacks() as after_commit:
        page = pages.post(URL, {"name": " Clinic "}, follow=True)
    after_commit[0]()
    assert "Deleted “Clinic”" in page.text and "You are not in a workspace" in page.text
    assert [mail.to for mail in mailoutbox] == [[teammate.email]]
    assert (pages.get("/w/clinic/").status_code, api.get("/qa/cohorts").status_code) == (404, 401)
    assert Client().get(hook_url, follow=True).status_code == 404
    settle()
    assert not Evaluation.objects.exists()

    fresh = create_workspace(name="Clinic", admin=teammate)
    cohort = add_cohort(fresh)
    add_calls(fresh, a_call())
    purge()
    assert fresh.slug == "clinic" and result_count(cohort) == 1


def test_a_firing_alert_sends_its_all_clear_before_the_purge(workspace, owner):
    rule = {"metric": "qa_score_average", "comparator": "lt", "threshold": 50}
    alert = Alert.objects.create(workspace=workspace, cohort=add_cohort(workspace), name="Low", **rule)
    Destination.objects.create(workspace=workspace, alert=alert, channel="email", address="oncall@example.com")
    Incident.objects.create(workspace=workspace, alert=alert, summary="Low", path="/", opened_at=timezone.now())
    delete_workspace(workspace=workspace, actor=owner)
    assert purge() == 0 and "The workspace was deleted" in Delivery.objects.get().body
    Delivery.objects.update(state="delivered")
    assert purge() and not Workspace.with_deleted.exists()
