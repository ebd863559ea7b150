from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.cron import Cron

BERLIN = ZoneInfo("Europe/Berlin")


def firings(line, start, count):
    moment = datetime.fromisoformat(start).replace(tzinfo=BERLIN).timestamp()
    return [
        f"{datetime.fromtimestamp(moment := Cron(line, BERLIN).after(moment), BERLIN):%a %d %H:%M}"
        for _ in range(count)
    ]


def test_a_night_that_the_clocks_skip_or_repeat_counts_once():
    assert firings("30 2 * * *", "2027-03-27", 3) == [
        "Sat 27 02:30",
        "Sun 28 03:30",
        "Mon 29 02:30",
    ]
    assert firings("30 2 * * *", "2027-10-30", 3) == [
        "Sat 30 02:30",
        "Sun 31 02:30",
        "Mon 01 02:30",
    ]


@pytest.mark.parametrize(
    ("days", "names"),
    [
        ("0", "Sun Sun"),
        ("7", "Sun Sun"),
        ("1-2", "Mon Tue"),
        ("*/5", "Sun Fri"),
        ("sun-thu", "Sun Mon"),
        ("FRI-SUN", "Sun Fri"),
        ("wed", "Wed Wed"),
    ],
)
def test_weekdays_are_numbered_as_cron_does(days, names):
    assert [day[:3] for day in firings(f"0 3 * * {days}", "2027-01-02 12:00", 2)] == names.split()
