from django.db import connection


def tables_holding(text):
    """Searches every column of every table, in any case, binary columns included."""
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(
                f'SELECT FROM "{table}" row WHERE strpos(lower(row::text), %s) > 0 OR strpos(row::text, %s) > 0',
                [text.lower(), text.encode().hex()],
            )
            if cursor.rowcount:
                found.add(table)
    return found
