from django.core.management import call_command
from django.db import migrations


def create_cache_table(apps: object, schema_editor: object) -> None:
    call_command("createcachetable", verbosity=0)


class Migration(migrations.Migration):
    dependencies = [("workspaces", "0001_initial")]

    operations = [
        migrations.RunPython(create_cache_table, migrations.RunPython.noop),
        # Every API request writes here, and losing a minute's counts in a crash does no harm.
        migrations.RunSQL("ALTER TABLE workspaces_ratewindow SET UNLOGGED", migrations.RunSQL.noop),
    ]
