"""Sends a webhook the way each platform does, and does the worker's part."""

import hmac
import json
import time

from django.test import Client
from django.urls import reverse
from django.utils import timezone

from cohorts.calls.models import Call
from scoring.intake.connections.models import Arrival, Poll
from scoring.intake.connections.tasks import poll_connections, read_inbox


def signed(source, body, secret, age=0):
    sent = int(time.time() - age)
    if source == "retell":
        digest = hmac.new(secret.encode(), body + f"{sent}000".encode(), "sha256").hexdigest()
        return {"X-Retell-Signature": f"v={sent}000,d={digest}"}
    if source == "elevenlabs":
        digest = hmac.new(secret.encode(), f"{sent}.".encode() + body, "sha256").hexdigest()
        return {"ElevenLabs-Signature": f"t={sent},v0={digest}"}
    return {"Authorization": f"Bearer {secret}"}


def deliver(connection, payload, *, secret=None, age=0, headers=None):
    body = payload if isinstance(payload, bytes) else json.dumps(payload, indent=3).encode()
    headers = signed(connection.source, body, connection.webhook_secret if secret is None else secret, age) | (
        headers or {}
    )
    address = reverse("connection-webhook", args=[connection.pk])
    return Client(enforce_csrf_checks=True).post(address, body, content_type="application/json", headers=headers)


def next_beat():
    """Runs both tasks as if every wait were over."""
    Poll.objects.update(due_at=timezone.now())
    Arrival.objects.exclude(due_at=None).update(due_at=timezone.now())
    poll_connections()
    read_inbox()


def stored_ids():
    return sorted(Call.objects.values_list("external_id", flat=True))
