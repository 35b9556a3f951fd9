from django import template

from scoring.intake.connections.recordings import recording_address

register = template.Library()
register.filter(recording_address)
