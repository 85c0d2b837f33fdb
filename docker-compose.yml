# Two instances behind nginx, on Postgres and Redis. See docs/running/install.md.
name: quotaline

x-health: &health {interval: 3s, timeout: 3s, retries: 10}

x-instance: &instance
  build: .
  restart: unless-stopped
  environment:
    QUOTALINE_DATABASE_URL: postgres://quotaline:${POSTGRES_PASSWORD:?set it in .env}@postgres/quotaline
    QUOTALINE_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379
    QUOTALINE_PUBLIC_URL: ${QUOTALINE_PUBLIC_URL:-http://127.0.0.1:8080}
    QUOTALINE_ADMIN_TOKEN: ${QUOTALINE_ADMIN_TOKEN:-}
    QUOTALINE_CHECK_LISTEN: ":8081"
    QUOTALINE_TRUSTED_PROXIES: 172.29.80.10
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck: {<<: *health, test: [CMD, quotaline, ready]}
  stop_grace_period: 45s # it first finishes the checks that it is delaying
  read_only: true
  cap_drop: [ALL]

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: quotaline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      POSTGRES_DB: quotaline
    volumes: [postgres:/var/lib/postgresql/data]
    # Over TCP, since the image first runs a server that has only a socket.
    healthcheck: {<<: *health, test: [CMD, pg_isready, --host=127.0.0.1, --username=quotaline]}

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    volumes: [redis:/data]
    healthcheck: {<<: *health, test: [CMD, redis-cli, -e, ping]}

  # The addresses are fixed, since nginx looks a name up only when it starts.
  quotaline-1:
    <<: *instance
    networks: {default: {ipv4_address: 172.29.80.11}}
  quotaline-2:
    <<: *instance
    networks: {default: {ipv4_address: 172.29.80.12}}

  gateway:
    image: nginx:stable-alpine
    restart: unless-stopped
    ports:
      - 8000:8000 # your API
      - 127.0.0.1:8080:8080 # Quotaline
    volumes:
      - ./packaging/compose/gateway.conf:/etc/nginx/conf.d/default.conf:ro
      - ./docs/gateways/nginx/snippets:/etc/nginx/snippets:ro
    extra_hosts: [host.docker.internal=host-gateway]
    networks: {default: {ipv4_address: 172.29.80.10}}
    depends_on:
      quotaline-1: {condition: service_healthy}
      quotaline-2: {condition: service_healthy}
    healthcheck: {<<: *health, test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]}

networks:
  default:
    ipam:
      config: [{subnet: 172.29.80.0/24, ip_range: 172.29.80.128/25}]

volumes:
  postgres:
  redis:
