name: nightquill

x-service: &service
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-nightquill: &nightquill
  <<: *service
  volumes: ["data:/data"]
  depends_on:
    redis: {condition: service_healthy}

services:
  bot:
    <<: *nightquill
    build: &build {context: .., dockerfile: deploy/Dockerfile, target: bot}
    env_file: .env
    environment:
      NIGHTQUILL_TOKEN: ${NIGHTQUILL_TOKEN:?}
      NIGHTQUILL_REDIS_URL: redis://default:${REDIS_PASSWORD:?}@redis
      NIGHTQUILL_WEBHOOK_HOST: 0.0.0.0
      NIGHTQUILL_METRICS_HOST: 0.0.0.0
      NIGHTQUILL_METRICS_PORT: 9090
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:9090:9090"]
    stop_grace_period: 40s  # the bot drains for up to 20 s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9090/readyz')"]
      start_period: 60s

  worker: &worker
    <<: *nightquill
    build: {<<: *build, target: worker}
    cpu_shares: 64  # replies come before training
    environment:  # no env_file, which holds the token; an empty entry is taken from .env if it is there
      NIGHTQUILL_REDIS_URL: redis://worker:${REDIS_WORKER_PASSWORD:?}@redis
      NIGHTQUILL_STORE_URL:
      NIGHTQUILL_KEEP_VERSIONS:
      NIGHTQUILL_CORPUS_MIRROR:
      NIGHTQUILL_LOG_LEVEL:
      AWS_ACCESS_KEY_ID:
      AWS_SECRET_ACCESS_KEY:
      AWS_DEFAULT_REGION:
      AWS_ENDPOINT_URL:

  worker-gpu:
    <<: *worker
    profiles: [gpu]
    build: {<<: *build, target: worker-gpu}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  redis:
    <<: *service
    image: redis:7.4
    user: redis
    command: [sh, /etc/nightquill/redis.sh]
    environment:
      REDIS_PASSWORD:
      REDIS_WORKER_PASSWORD:
      REDISCLI_AUTH: $REDIS_PASSWORD
    volumes:
      - redis:/data
      - ./redis.sh:/etc/nightquill/redis.sh:ro
      - ./worker.acl:/etc/nightquill/worker.acl:ro
    healthcheck:
      test: redis-cli ping | grep -qx PONG
      interval: 5s
      start_period: 60s

volumes:
  data:
  redis:
