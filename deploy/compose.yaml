name: onmyradar

services:
  app:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [onmyradar, serve, --host, 0.0.0.0, --workers, "2"]
    environment:
      DATABASE_URL: postgresql://onmyradar@database/onmyradar
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in deploy/.env}
      ONMYRADAR_URL: ${ONMYRADAR_URL:-}
      ONMYRADAR_OIDC_ISSUER: ${ONMYRADAR_OIDC_ISSUER:-}
      ONMYRADAR_OIDC_CLIENT_ID: ${ONMYRADAR_OIDC_CLIENT_ID:-}
      ONMYRADAR_OIDC_CLIENT_SECRET: ${ONMYRADAR_OIDC_CLIENT_SECRET:-}
      ONMYRADAR_OIDC_ALLOWED_DOMAINS: ${ONMYRADAR_OIDC_ALLOWED_DOMAINS:-}
      ONMYRADAR_OIDC_ALLOWED_GROUPS: ${ONMYRADAR_OIDC_ALLOWED_GROUPS:-}
      ONMYRADAR_PASSWORDS: ${ONMYRADAR_PASSWORDS:-}
      # Safe while the port below is open only to this machine's proxy.
      FORWARDED_ALLOW_IPS: "*"
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - data:/data
    depends_on:
      database:
        condition: service_healthy
    init: true
    restart: unless-stopped

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: onmyradar
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in deploy/.env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the server does not answer while it is still being set up.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, onmyradar]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  data:
  database:
