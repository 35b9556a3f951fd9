import json
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser

from qaproject.workspaces.api_keys import create_key
from qaproject.workspaces.first_user import first_operator
from qaproject.workspaces.models import Program, Role, User
from qaproject.workspaces.new_workspace import create_workspace


class Command(BaseCommand):
    help = "Creates a workspace and prints an admin API key for it."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--time-zone", default="UTC", help="an IANA name (default: UTC)")
        parser.add_argument("--admin", metavar="EMAIL", help="the user who administers it (default: the operator)")
        parser.add_argument("--json", action="store_true", help='print {"slug", "api_key"}')

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            admin = User.objects.get_by_natural_key(options["admin"]) if options["admin"] else first_operator()
            workspace = create_workspace(name=options["name"], admin=admin, time_zone=options["time_zone"])
        except User.DoesNotExist:
            raise CommandError(f"No user has the email {options['admin']}.") from None
        except ValidationError as error:
            faults = (f"{field}: {' '.join(messages)}" for field, messages in error.message_dict.items())
            raise CommandError("; ".join(faults)) from None
        token = create_key(workspace=workspace, name="First key", role=Role.ADMIN, actor=Program.COMMAND_LINE)
        if options["json"]:
            self.stdout.write(json.dumps({"slug": workspace.slug, "api_key": token}))
        else:
            self.stdout.write(f"Created the workspace {workspace.slug}.\nAdmin API key, shown only now: {token}")
