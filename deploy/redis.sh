#!/bin/sh
# Starts Redis in the working directory, with a user for the bot and one for workers.
# The passwords go in on standard input, where ps does not show them. Arguments are passed on.
set -eu
for password in "${REDIS_PASSWORD:-}" "${REDIS_WORKER_PASSWORD:-}"; do
  case $password in '' | *[!A-Za-z0-9_-]*)
    echo "Set REDIS_PASSWORD and REDIS_WORKER_PASSWORD, each from: openssl rand -hex 24" >&2
    exit 1
  esac
done
rules=$(cat "$(dirname "$0")/worker.acl")
exec redis-server - "$@" <<EOF
appendonly yes
appendfsync always
save ""
requirepass $REDIS_PASSWORD
user worker on >$REDIS_WORKER_PASSWORD $rules
EOF
