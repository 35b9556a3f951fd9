import sys

from django.core.wsgi import get_wsgi_application

from qaproject.celery import collect_less

# Importing the Celery app has named the settings module.
application = get_wsgi_application()
collect_less()
# A page returns from the database many times, and each time would wait 5 ms behind a thread that reads a batch.
sys.setswitchinterval(0.001)
