# Snapup on one host. docs/deploy.md has the steps; passwords go in .env, and further settings in the file that its SETTINGS names.

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-stores: &stores
  SNAPUP_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379
  SNAPUP_MYSQL_DSN: snapup:${MYSQL_PASSWORD:?set it in .env}@tcp(mysql:3306)/snapup
  SNAPUP_METRICS_LISTEN: ":9081"

x-check: &check
  interval: 3s
  timeout: 3s
  retries: 5
  start_period: 5m # a first start, a long append-only file or a migration

x-program: &program
  <<: *service
  build:
    context: .
    args:
      VERSION: ${VERSION:-dev}
      GOPROXY: ${GOPROXY:-}
  env_file: ${SETTINGS:-deploy/example.env}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s # past the time that draining may take
  depends_on:
    mysql: { condition: service_healthy }
    redis: { condition: service_healthy }

x-api: &api
  <<: *program
  environment:
    <<: *stores
    SNAPUP_TRUSTED_PROXIES: ${SUBNET:-172.30.81}.10/32,${LOAD_BALANCERS:-127.0.0.1/32}
  volumes: ["uploads:/var/lib/snapup/imgs"]
  ulimits: { nofile: 65535 }
  healthcheck:
    <<: *check
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8081/readyz"]

services:
  nginx:
    <<: *service
    image: nginx:1.28-alpine
    user: nginx
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    ports: ["${PUBLISH:-8080}:8080"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/nginx.conf:ro"]
    ulimits: { nofile: 65535 }
    networks:
      default: { ipv4_address: "${SUBNET:-172.30.81}.10" }
    depends_on:
      api-1: { condition: service_healthy }
      api-2: { condition: service_healthy }
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]

  # nginx looks a name up once, so a replaced API must come back at the same address.
  api-1:
    <<: *api
    networks:
      default: { ipv4_address: "${SUBNET:-172.30.81}.11" }
  api-2:
    <<: *api
    networks:
      default: { ipv4_address: "${SUBNET:-172.30.81}.12" }

  worker:
    <<: *program
    command: [order-worker]
    scale: ${WORKERS:-2}
    environment: *stores
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9081/healthz"]

  redis:
    <<: *service
    image: redis:8-alpine
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --auto-aof-rewrite-min-size
      - 512mb
      - --save
      - ""
      - --maxmemory-policy
      - noeviction
      - --maxmemory
      - ${REDIS_MEMORY:-2gb}
      - --requirepass
      - ${REDIS_PASSWORD:?set it in .env}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    volumes: ["redis:/data"]
    stop_grace_period: 30s
    healthcheck:
      <<: *check
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]

  mysql:
    <<: *service
    image: mysql:8.4
    command: ["--max-connections=1000", "--innodb-buffer-pool-size=${MYSQL_MEMORY:-1G}"]
    environment:
      MYSQL_DATABASE: snapup
      MYSQL_USER: snapup
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?set it in .env}
      MYSQL_ROOT_PASSWORD: ${MYSQL_ROOT_PASSWORD:?set it in .env}
    volumes: ["mysql:/var/lib/mysql"]
    stop_grace_period: 2m
    healthcheck:
      <<: *check
      # Over TCP, which the server of the first start's set-up does not open.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]

networks:
  default:
    ipam:
      config:
        - subnet: ${SUBNET:-172.30.81}.0/24
          gateway: ${SUBNET:-172.30.81}.1
          ip_range: ${SUBNET:-172.30.81}.128/25 # keeps the fixed addresses free

volumes:
  mysql:
  redis:
  uploads:
