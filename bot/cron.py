"""Cron lines that keep to the clock on the wall."""

import re
from datetime import UTC, datetime, timedelta, tzinfo

from apscheduler.triggers.cron import CronTrigger

_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun")


def _named(match: re.Match[str]) -> str:
    first, last = (0, 6) if match[1] == "*" else (int(match[1]), int(match[2] or match[1]))
    if max(first, last) > 7:
        raise ValueError("no such day")
    last = 7 if first > last == 0 else last  # as in fri-sun
    return ",".join(_DAYS[first : last + 1 : int(match[3] or 1)])


class Cron:
    """The trigger is given wall-clock time with no zone, so daylight saving cannot confuse it.

    A time that the clocks skip falls due just after the change. One that comes twice counts once.
    """

    def __init__(self, line: str, zone: tzinfo) -> None:
        *fields, weekdays = line.split()
        # APScheduler counts days from Monday, and cron from Sunday.
        weekdays = re.sub("|".join(_DAYS), lambda day: str(_DAYS.index(day[0])), weekdays.lower())
        weekdays = re.sub(r"(\*|\d+)(?:-(\d+))?(?:/(\d+))?", _named, weekdays)
        self._trigger = CronTrigger.from_crontab(" ".join([*fields, weekdays]), UTC)
        self._zone = zone

    def after(self, moment: float) -> float:
        """Return the first time that falls due after a moment. Both are Unix times."""
        wall = datetime.fromtimestamp(moment, self._zone).replace(tzinfo=UTC)
        while wall := self._trigger.get_next_fire_time(None, wall + timedelta(microseconds=1)):
            if (due := wall.replace(tzinfo=self._zone).timestamp()) > moment:
                return float(due)
        return float("inf")
