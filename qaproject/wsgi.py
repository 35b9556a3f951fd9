from django.core.wsgi import get_wsgi_application

from qaproject.celery import collect_less
from qaproject.common.threads import share_the_interpreter

# Importing the Celery app has named the settings module.
application = get_wsgi_application()
collect_less()
share_the_interpreter()
