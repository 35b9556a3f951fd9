import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection


def in_parallel(*steps):
    """Starts the steps together, each on a database connection of its own. Needs a transactional test."""
    start = threading.Barrier(len(steps))

    def run(step):
        try:
            connection.ensure_connection()
            start.wait()
            return step()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(steps)) as threads:
        return list(threads.map(run, steps))
