"""A log format that keeps transcripts and secrets out of the logs."""

import logging
import traceback
from copy import copy
from typing import Any


class PrivateFormatter(logging.Formatter):
    """Prints where an exception arose and its type. Its message is left out: it may quote a row or a URL."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        record = copy(record)
        if hasattr(record, "request"):
            # A path may be a secret, so only its pattern is shown.
            route = getattr(getattr(record.request, "resolver_match", None), "route", "no route")
            record.msg, record.args = "request failed with %s: %s", (getattr(record, "status_code", "an error"), route)
        elif record.name == "celery.app.trace" and record.exc_info:
            record.msg, record.args = "task failed: %s", (getattr(record, "data", {}).get("name"),)
        elif isinstance(record.msg, BaseException):
            record.msg = _name(record.msg)
        elif record.exc_info and isinstance(record.args, tuple):
            record.args = tuple(_name(arg) if isinstance(arg, BaseException) else arg for arg in record.args)
        record.exc_text = None
        return super().format(record)

    def formatException(self, ei: Any) -> str:
        error: BaseException | None = ei[1]
        chain: list[BaseException] = []
        while error is not None and error not in chain:
            chain.append(error)
            error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        return "\nfrom\n".join("".join(traceback.format_tb(each.__traceback__)) + _name(each) for each in chain)


def _name(error: BaseException) -> str:
    return f"{type(error).__module__}.{type(error).__name__}"
