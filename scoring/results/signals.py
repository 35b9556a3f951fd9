"""The two events that higher rooms react to. Each is sent inside the transaction that causes it."""

from django.dispatch import Signal

# Sent with `scored` and `updated`: locked results of one workspace, judged for the first time or changed since.
results_recorded = Signal()
# Sent with `workspace` and `calls`, before they go, while the workspace's cohorts are held alone.
calls_deleting = Signal()
