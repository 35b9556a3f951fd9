# docs/running.md says what goes in .env.
name: callqa

x-callqa: &callqa
  build: .
  restart: unless-stopped
  init: true
  stop_grace_period: 20s
  env_file: .env
  volumes: ["models:/var/cache/callqa"]
  environment:
    DATABASE_URL: postgres://callqa:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/callqa
    CELERY_BROKER_URL: redis://valkey:6379/0
    CALLQA_SECRET_KEY: ${CALLQA_SECRET_KEY:?set it in .env}
    CALLQA_ENCRYPTION_KEYS: ${CALLQA_ENCRYPTION_KEYS:?set it in .env}
  depends_on:
    migrate:
      condition: service_completed_successfully
    valkey:
      condition: service_started

services:
  migrate:
    <<: *callqa
    command: [migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: *callqa
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
      interval: 15s
      start_period: 30s

  worker:
    <<: *callqa
    command: [worker]

  beat:
    <<: *callqa
    command: [beat]

  postgres:
    image: postgres:18
    restart: unless-stopped
    shm_size: 1g
    # A failed statement and its details can quote a transcript, so they stay out of the log.
    command: >-
      -c max_connections=200 -c shared_buffers=512MB -c work_mem=16MB -c max_wal_size=2GB -c random_page_cost=1.1
      -c jit=off -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: callqa
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, callqa]
      interval: 5s
      retries: 24

  valkey:
    image: valkey/valkey:8
    restart: unless-stopped
    command: [valkey-server, --save, ""]

volumes:
  database:
  models:
