"""A log format that keeps transcripts and secrets out of the logs."""

import logging
import traceback
from typing import Any


class PrivateFormatter(logging.Formatter):
    """Prints where an exception arose and its type. Its message is left out: it may quote a row or a URL."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        match = getattr(getattr(record, "request", None), "resolver_match", None)
        if match:
            record.msg, record.args = "request failed: %s", (match.route,)
        elif record.name == "celery.app.trace" and record.exc_info:
            record.msg, record.args = "task failed: %s", (getattr(record, "data", {}).get("name"),)
        record.exc_text = None
        return super().format(record)

    def formatException(self, ei: Any) -> str:
        error: BaseException | None = ei[1]
        lines = []
        while error:
            lines += [*traceback.format_tb(error.__traceback__), f"{type(error).__module__}.{type(error).__name__}\n"]
            error = error.__cause__
        return "".join(lines).rstrip()
