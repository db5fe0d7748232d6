# See docs/running.md. The site is published on this machine's loopback, for a TLS proxy.
services:
  site:
    build: .
    init: true
    restart: unless-stopped
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]
    environment:
      DATABASE_URL: postgresql://optoscribe@database/optoscribe
      PGPASSWORD: ${POSTGRES_PASSWORD:?Put a password for the database in .env}
      OPTOSCRIBE_PUBLIC_URL: ${OPTOSCRIBE_PUBLIC_URL:-}
      OPTOSCRIBE_CLUSTER: ${OPTOSCRIBE_CLUSTER:-}
      OPTOSCRIBE_MOZAIK_PYTHON: ${OPTOSCRIBE_MOZAIK_PYTHON:-}
      # The proxy's requests arrive from Docker's own network.
      FORWARDED_ALLOW_IPS: 172.16.0.0/12
    depends_on:
      database: { condition: service_healthy }
  database:
    image: postgres:15
    restart: unless-stopped
    volumes: ["database:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: optoscribe
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "optoscribe"]
      interval: 5s
      retries: 20
volumes:
  data:
  database:
