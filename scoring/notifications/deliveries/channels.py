"""One attempt to hand a message over. Nothing here touches the database or raises."""

import json
import logging
import smtplib
import socket
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cache
from http.client import responses
from typing import Any

import httpx2
from django.conf import settings
from django.core.mail import EmailMessage
from django.utils import timezone
from standardwebhooks import Webhook

from qaproject.common.outbound import GuardedTransport, RefusedAddress
from scoring.notifications.deliveries.models import Channel, Delivery

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10.0
LONGEST_RETRY_AFTER = 3600
GONE = 410


@dataclass(frozen=True)
class Reply:
    """It quotes nothing that the receiver said, and no URL."""

    status: int | None = None
    error: str = ""
    final: bool = False
    retry_after: int = 0
    seconds: float = 0


def send(delivery: Delivery) -> Reply:
    began = time.monotonic()
    try:
        reply = _mail(delivery) if delivery.destination.channel == Channel.EMAIL else _post(delivery)
    except Exception:
        logger.exception("Delivery %s could not be sent.", delivery.pk)
        reply = Reply(error="CallQA could not send this. The operator's log says where it failed.")
    return replace(reply, seconds=time.monotonic() - began)


@cache
def _transport() -> GuardedTransport:
    """Not a client, which would carry one workspace's cookies to another's endpoint on the same host."""
    return GuardedTransport()


def _post(delivery: Delivery) -> Reply:
    destination, body = delivery.destination, delivery.body.encode()
    headers = {"Content-Type": "application/json", "User-Agent": "CallQA", "Connection": "close"}
    if destination.channel == Channel.WEBHOOK:
        now, name = timezone.now(), str(delivery.pk)
        headers["webhook-id"], headers["webhook-timestamp"] = name, str(int(now.timestamp()))
        headers["webhook-signature"] = Webhook(destination.secret).sign(name, now, delivery.body)
    deadline = time.monotonic() + TIMEOUT_SECONDS
    with ExitStack() as cleanup:

        def trace(event: str, details: dict[str, Any]) -> None:
            if event == "connection.connect_tcp.complete":
                _hang_up_at(deadline, details["return_value"].get_extra_info("socket"), cleanup)

        extensions = {"timeout": httpx2.Timeout(TIMEOUT_SECONDS).as_dict(), "trace": trace}
        request = httpx2.Request("POST", destination.address, headers=headers, content=body, extensions=extensions)
        try:
            response = _transport().handle_request(request)
        except httpx2.HTTPError as error:
            return Reply(error=_cause(error, late=time.monotonic() >= deadline))
        response.close()
    return _read(response)


def _hang_up_at(deadline: float, connected: socket.socket, cleanup: ExitStack) -> None:
    """A timeout restarts with every byte, so a server that drips its answer would never meet one."""
    # TLS takes the original socket over; a duplicate still reaches the connection.
    line = cleanup.enter_context(connected.dup())

    def hang_up() -> None:
        with suppress(OSError):
            line.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(deadline - time.monotonic(), hang_up)
    timer.start()
    cleanup.callback(timer.cancel)


def _cause(error: httpx2.HTTPError, *, late: bool) -> str:
    if isinstance(error, RefusedAddress):
        return str(error)
    if late or isinstance(error, httpx2.TimeoutException):
        return f"No answer within {TIMEOUT_SECONDS:g} seconds."
    if isinstance(error, httpx2.ConnectError):
        return f"Could not connect: {error}"
    return "The connection ended without a valid answer."


def _read(response: httpx2.Response) -> Reply:
    status = response.status_code
    if response.is_success:
        return Reply(status)
    error = f"Answered {status} {responses.get(status, '')}".strip() + "."
    if response.is_redirect:
        error += " Redirects are not followed; use the final URL."
    wait = response.headers.get("Retry-After", "")
    retry_after = min(int(wait[:9]), LONGEST_RETRY_AFTER) if wait.isdecimal() else 0
    return Reply(status, error, final=status == GONE, retry_after=retry_after)


def _mail(delivery: Delivery) -> Reply:
    mail = json.loads(delivery.body)
    sender_domain = settings.DEFAULT_FROM_EMAIL.rpartition("@")[2].strip("> ")
    headers = {"Message-ID": f"<{delivery.pk}@{sender_domain}>", "Auto-Submitted": "auto-generated"}
    try:
        EmailMessage(mail["subject"], mail["text"], to=[delivery.destination.address], headers=headers).send()
    except smtplib.SMTPRecipientsRefused:
        return Reply(error="The mail server refused this address.")
    except smtplib.SMTPResponseException as error:
        return Reply(error=f"The mail server answered {error.smtp_code}.")
    except OSError:
        return Reply(error="The mail server could not be reached.")
    return Reply()
