"""Search keeps every word of a transcript, in any language. The next migration fills the columns."""

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("calls", "0005_name_known_agents")]

    operations = [
        migrations.RemoveIndex(model_name="call", name="call_search"),
        migrations.RemoveField(model_name="call", name="search"),
        migrations.AddField(
            model_name="call",
            name="words",
            field=models.TextField(default="", help_text="The transcript as search reads it, for exact phrases."),
        ),
        migrations.AddField(
            model_name="call",
            name="search",
            field=ArrayField(models.BigIntegerField(), default=list, help_text="The terms of its words."),
        ),
        migrations.AddIndex(model_name="call", index=GinIndex(fields=["search"], name="call_search")),
    ]
