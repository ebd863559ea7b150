"""A data folder whose fourth engine has been trained."""

import json
from itertools import product
from pathlib import Path

from tests.support.processes import nightquill

FOURTH = {"path": Path(__file__).with_name("fourth")}
MINUTES = 0.08
NEW_STYLE = "\n".join(map(" ".join, product(("ZAP", "ZIP", "POP", "FIZZ"), repeat=3)))


def train_first(home, **settings):
    result = nightquill(
        home, "train", "motto", "--minutes", MINUTES, "--json", **FOURTH, **settings
    )
    report = json.loads(result.stdout or "{}")
    assert report.get("promoted"), result.stderr
    return report["version"]
