from django.db import connection


def everything_stored():
    """Every table as text, as someone holding a backup and no key would read it."""
    with connection.cursor() as cursor:
        cursor.execute("SET bytea_output = 'escape'")
        rows = " UNION ALL ".join(f'SELECT t::text FROM "{name}" t' for name in connection.introspection.table_names())
        cursor.execute(rows)
        return "\n".join(row for (row,) in cursor.fetchall())
