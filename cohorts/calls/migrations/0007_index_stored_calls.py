"""Stored calls are read again for search. Building the index once is many times faster than adding to it."""

import json
from typing import Any
from uuid import UUID

from django.contrib.postgres.indexes import GinIndex
from django.db import migrations

from cohorts.calls.search_terms import spaced, terms_of, words_in

READ = "SELECT id, jsonb_path_query_array(turns, '$[*].text')::text FROM calls_call WHERE id > %s ORDER BY id LIMIT 500"
WRITE = """
    UPDATE calls_call SET words = given.words, search = given.search
    FROM json_to_recordset(%s) AS given(id uuid, words text, search bigint[])
    WHERE calls_call.id = ANY(%s) AND calls_call.id = given.id
"""


def read_stored_calls(apps: Any, schema_editor: Any) -> None:
    last = UUID(int=0)
    with schema_editor.connection.cursor() as cursor:
        while rows := cursor.execute(READ, [last]).fetchall():
            said = {call_id: words_in(json.loads(texts)) for call_id, texts in rows}
            given = [{"id": str(key), "words": spaced(words), "search": terms_of(words)} for key, words in said.items()]
            cursor.execute(WRITE, [json.dumps(given), list(said)])
            last = rows[-1][0]


class Migration(migrations.Migration):
    dependencies = [("calls", "0006_search_every_word")]

    operations = [
        migrations.RemoveIndex(model_name="call", name="call_search"),
        migrations.RunPython(read_stored_calls),
        migrations.AddIndex(model_name="call", index=GinIndex(fields=["search"], name="call_search")),
        migrations.RunSQL("ANALYZE calls_call"),
    ]
