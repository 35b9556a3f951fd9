from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from qaproject.local import roles


class Command(BaseCommand):
    help = "Runs only the web server."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default=roles.LOOPBACK, help="the IP address to listen on (127.0.0.1)")
        parser.add_argument("--port", type=roles.port_number, default=8000, help="the port (8000)")

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        roles.require_shared_settings()
        roles.require_free_port(host, port)
        roles.become(roles.web_command(host, port))
