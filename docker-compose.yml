# The API, training workers and PostgreSQL. docs/deployment.md has the steps.
name: stumpwise

x-stumpwise: &stumpwise
  build: .
  restart: unless-stopped
  init: true
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    database:
      condition: service_healthy

x-database-access: &database-access
  STUMPWISE_DATABASE_URL: postgresql://stumpwise@database/stumpwise
  # Apart from the URL, so that any character may stand in it.
  PGPASSWORD: ${POSTGRES_PASSWORD:?put a password in .env, such as the output of openssl rand -hex 24}

services:
  api:
    <<: *stumpwise
    command: [serve, --host, 0.0.0.0, --no-train, --workers, "${API_WORKERS:-1}"]
    environment:
      <<: *database-access
      STUMPWISE_API_KEY: ${STUMPWISE_API_KEY:?put a key in .env, such as the output of openssl rand -hex 24}
      STUMPWISE_PREDICT_KEY: ${STUMPWISE_PREDICT_KEY:-}
      STUMPWISE_METRICS_KEY: ${STUMPWISE_METRICS_KEY:-}
    ports:
      - "${API_ADDRESS:-127.0.0.1:8000}:8000"

  worker:
    <<: *stumpwise
    command: [worker]
    environment: *database-access
    cpu_shares: 128 # predictions go first
    healthcheck:
      disable: true # the image's check asks the API; a worker's heartbeat is in the database

  database:
    image: postgres:17-bookworm
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: stumpwise
      POSTGRES_DB: stumpwise
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a password in .env, such as the output of openssl rand -hex 24}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that first creates the database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, stumpwise]
      interval: 2s
      retries: 30

volumes:
  database:
