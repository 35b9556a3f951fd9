import os

from django.core.wsgi import get_wsgi_application
from django.urls import reverse

from qaproject.common.loading import loading
from qaproject.common.threads import share_the_interpreter

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "qaproject.settings")
with loading():
    application = get_wsgi_application()
    # Loads every route, which the first request would otherwise do.
    reverse("healthz")
share_the_interpreter()
