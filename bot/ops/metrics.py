"""The Prometheus metrics."""

from prometheus_client import Counter, Gauge, Histogram

REPLY_SECONDS = Histogram(
    "nightquill_reply_seconds",
    "Time from taking up a request to delivering its answer",
    ["engine"],
    buckets=(0.025, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 5, 15, 60),
)
ERRORS = Counter("nightquill_errors", "Failures, by kind", ["kind"])
BACKLOG = Gauge("nightquill_backlog", "Requests that wait in Redis, over all replicas")
LIVE = Gauge(
    "nightquill_live_model", "1 for the version that this replica serves", ["engine", "version"]
)
LAST_TRAINING = Gauge(
    "nightquill_last_training_timestamp_seconds", "When the last job ended", ["engine", "outcome"]
)
