"""Uploads that were waiting under 0.1.0, whose tables are those of the app's first migration."""

import json
from datetime import timedelta

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.urls import reverse
from django.utils import timezone

from cohorts.calls.models import Call
from scoring.intake.uploads.models import Upload
from scoring.intake.uploads.tasks import run_imports
from tests.factories import a_call

FILE = b"call_id,started_at,transcript\nc1,02/03/2026 09:15,User: Hello\n"


def migrate_uploads(name=None):
    with connection.cursor() as cursor:
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
    executor = MigrationExecutor(connection)
    return executor.migrate([("uploads", name)] if name else executor.loader.graph.leaf_nodes("uploads")).apps


def test_a_question_an_answered_file_and_a_preview_all_go_on(workspace, pages):
    old = migrate_uploads("0001_initial")
    place, later = {"workspace_id": workspace.pk}, timezone.now() + timedelta(hours=1)

    def waiting(name, **fields):
        fields |= {"name": name, "size": len(FILE), "time_zone": "Asia/Tokyo"}
        return place | {"upload": old.get_model("uploads", "Upload").objects.create(**place, **fields), "position": 0}

    pieces, staged = (old.get_model("uploads", name).objects for name in ("Piece", "StagedCall"))
    pieces.create(content=FILE, **waiting("asked", stage="question", doubtful_date="02/03/2026", due_at=later))
    pieces.create(content=FILE, **waiting("answered", stage="reading", day_first=False))
    content = json.dumps(a_call("c2")).encode()
    staged.create(content=content, line=1, size=1, **waiting("previewed", stage="ready", found=1, due_at=later))
    migrate_uploads()

    run_imports()
    for upload in Upload.objects.all():
        page = pages.get(upload.get_absolute_url()).text
        assert ("Does the day or the month come first" if upload.name == "asked" else "Import 1 call<") in page
        pages.post(reverse("import-start", args=[workspace.slug, upload.pk]), {"revision": upload.revision})
    run_imports()
    assert sorted(Call.objects.values_list("external_id", flat=True)) == ["c1", "c2"]
    assert Call.objects.get(external_id="c1").started_at.isoformat() == "2026-02-03T00:15:00+00:00"
