"""The product's settings on a throwaway data folder, untouched by the developer's own variables."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith(("OPENAI_", "CALLQA_", "CELERY_", "DATABASE_URL", "PG")) and name not in (
        "CALLQA_CACHE_DIR",
        "CALLQA_CONDA_CHANNEL",
    ):
        del os.environ[name]

# Under root, PostgreSQL's user could not enter a private TMPDIR.
os.environ["CALLQA_DATA_DIR"] = tempfile.mkdtemp(prefix="callqa-test-", dir="/tmp")
os.environ["CELERY_BROKER_URL"] = "memory://"
atexit.register(shutil.rmtree, os.environ["CALLQA_DATA_DIR"], ignore_errors=True)

from qaproject.settings import *  # noqa: E402, F403
from qaproject.settings import DATABASES, INSTALLED_APPS, OIDC_APP  # noqa: E402

DATABASES["default"]["OPTIONS"].pop("pool", None)
INSTALLED_APPS.append(OIDC_APP)
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
EMAIL_BACKEND = "django.core.mail.backends.locmem.EmailBackend"
