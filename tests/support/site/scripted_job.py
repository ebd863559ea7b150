"""Stands in for `trainers.job`, so that tests of workers need neither TensorFlow nor time.

A job lasts until a file named `outcome` appears in the working folder, and ends as that says.
"""

import errno
import os
import secrets
import time
from collections import namedtuple
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from checkpoints.store import STARTER, digests

Job = namedtuple("Job", "engine minutes folder")


def run(job, store, cache, watch):
    with Path("jobs").open("a") as started:
        print(os.getpid(), file=started)
    outcome, deadline, fraction = Path("outcome"), time.monotonic() + 3600, 0
    while not (word := outcome.exists() and outcome.read_text()):
        assert time.monotonic() < deadline
        watch(SimpleNamespace(fraction=(fraction := min(1, fraction + 0.011))))
        time.sleep(0.1)
    outcome.unlink()
    if word == "full":
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    corpora, version = store.corpora(job.engine), secrets.token_hex(4)
    facts = {"promoted": True, "reason": "it was told to be", "corpora": digests(corpora)}
    store.add(replace(store.load(job.engine, STARTER), version=version, facts=facts))
    store.promote(job.engine, version)
    return facts | {
        "engine": job.engine,
        "version": version,
        "before": {},
        "after": {},
        "tokens": 1,
        "seconds": 1,
        "trained_on": "a script",
        "samples": [],
        "notes": list(corpora),
        "curve": None if word == "no chart" else [(0, 2.0), (1, 1.0)],
    }
