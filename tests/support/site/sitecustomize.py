"""Runs a test's lines of Python at the start of every process that has this folder on its path."""

import os

exec(os.environ.get("TEST_PRELUDE", ""))
