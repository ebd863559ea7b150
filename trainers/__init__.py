"""Corpora, one training loop, a recipe for each engine, evaluation and export."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

# TensorFlow reads these when it is first imported. oneDNN has the fast bfloat16 products.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ.setdefault("ENABLE_RUNTIME_UPTIME_TELEMETRY", "0")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_STDERR = 2


@contextmanager
def quiet_import() -> Iterator[None]:
    """Hold back what TensorFlow logs as it loads, unless loading fails.

    Its C++ code writes those lines before it has read its log level, so no setting stops them.
    """
    sys.stderr.flush()
    terminal, loaded = os.dup(_STDERR), False
    with tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), _STDERR)
        try:
            yield
            loaded = True
        finally:
            sys.stderr.flush()
            os.dup2(terminal, _STDERR)
            os.close(terminal)
            if not loaded or os.environ["TF_CPP_MIN_LOG_LEVEL"] == "0":
                held.seek(0)
                os.write(_STDERR, held.read())
