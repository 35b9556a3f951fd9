"""Emptying every table of one workspace's rows. Tables and their order come from the models, so none is forgotten."""

from collections import defaultdict
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Any
from uuid import UUID

from django.apps import apps
from django.db import connection, models

from cohorts.models import Cohort
from qaproject.common import locks
from qaproject.common.leases import Leased
from qaproject.workspaces.models import Workspace
from scoring.results.models import Change, Tally

CHUNK = 1000
# Where references form a cycle, the highest gives way. Under any other rule, a row cannot go while one refers to it.
GIVES_WAY: dict[object, int] = {models.CASCADE: 1, models.SET_NULL: 2}
Table = type[models.Model]
# No index finds these by workspace, and deleting from the other tables writes to them.
ROLLUPS: tuple[Table, ...] = (Change, Tally)
SOME_TALLIES = """
    DELETE FROM insights_tally WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM insights_tally WHERE cohort_id = ANY(%s) LIMIT %s FOR UPDATE SKIP LOCKED
    ))
"""


def delete_chunk(workspace: Workspace) -> bool:
    """Call in a transaction. Returns False once nothing is left but the workspace's own row."""
    with connection.cursor() as cursor:
        # The statistics still count the rows that have gone, and would have every emptied table scanned each time.
        cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
    cohorts = list(Cohort.with_deleting.filter(workspace=workspace).values_list("pk", flat=True))
    unread = Change.objects.filter(cohort_id__in=cohorts).values("pk")
    for table in in_purge_order():
        # The tallies' index begins with the cohort, so they go while their cohorts are still known.
        if table is Cohort and _delete_tallies(cohorts):
            return True
        if _delete_some(table._base_manager.filter(workspace_id=workspace.pk)):
            # Nobody will read these figures, and other workspaces' changes would queue behind them.
            Change.objects.filter(pk__in=unread.select_for_update(skip_locked=True)).delete()
            return True
    # A fold that is under way would otherwise add tallies behind this.
    locks.hold("fold")
    for table in ROLLUPS:
        table._base_manager.filter(workspace_id=workspace.pk).delete()
    return False


def _delete_some(rows: models.QuerySet[Any]) -> bool:
    table = rows.model
    if ids := list(rows.order_by().values_list("pk", flat=True)[:CHUNK]):
        table._base_manager.filter(pk__in=ids).only(table._meta.pk_fields[0].name).delete()
    return bool(ids)


def _delete_tallies(cohorts: list[UUID]) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(SOME_TALLIES, [cohorts, CHUNK])
        return bool(cursor.rowcount)


@cache
def in_purge_order() -> list[Table]:
    """Rows go before those that they refer to, so that no chunk cascades far. Background work goes first."""
    tables = [table for table in apps.get_models() if _goes_with_its_workspace(table) and table not in ROLLUPS]
    links = [
        (table, field.related_model, GIVES_WAY.get(field.remote_field.on_delete, 0))
        for table in tables
        for field in table._meta.concrete_fields
        if isinstance(field, models.ForeignKey) and field.related_model in tables and field.related_model is not table
    ]
    goes_after: dict[Any, set[Any]] = defaultdict(set)
    for child, parent, gives_way in sorted(links, key=lambda link: link[2]):
        if child in goes_after[parent]:
            continue
        goes_after[parent].add(child)
        if gives_way and _has_cycle(goes_after):
            # As with a result and its evaluations: the child can only go along with its parent.
            goes_after[parent].remove(child)
    order: list[Table] = []

    def place(table: Table) -> None:
        if table not in order:
            for earlier in sorted(goes_after[table], key=tables.index):
                place(earlier)
            order.append(table)

    for table in sorted(tables, key=lambda table: (not issubclass(table, Leased), len(goes_after[table]))):
        place(table)
    return order


def _goes_with_its_workspace(table: Table) -> bool:
    """A table whose workspace column is emptied on deletion is the operator's record, and stays."""
    column = next((field for field in table._meta.concrete_fields if field.attname == "workspace_id"), None)
    return column is not None and getattr(column.remote_field, "on_delete", None) is not models.SET_NULL


def _has_cycle(graph: dict[Any, set[Any]]) -> bool:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError:
        return True
    return False
