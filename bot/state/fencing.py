"""Ties writes to the lease of the task in hand, so that a replica that lost it changes nothing."""

import json
from contextvars import ContextVar
from typing import Any

from bot.state import keys

HOLDERS = keys.key("inbox", "holders")  # who holds each chat queue
lease: ContextVar[tuple[str, str]] = ContextVar("lease", default=("", ""))  # a queue, its holder
_FENCED = f"""
if ARGV[1] ~= '' and redis.call('HGET', '{HOLDERS}', ARGV[1]) ~= ARGV[2] then return 0 end
for _, command in ipairs(cjson.decode(ARGV[3])) do redis.call(unpack(command)) end
"""


class LeaseLost(Exception):
    """The lease ran out, and the task is now another replica's."""


async def commit(writes: Any, held: tuple[str, str] | None = None, then: str = "") -> None:
    """Run a pipeline's commands and then some Lua in one step, if the lease holds.

    Outside a task, as in the console, there is no lease, and the commands always run.
    """
    commands = [list(map(str, command)) for command, _ in writes.command_stack]
    await writes.reset()
    arguments = (*(held or lease.get()), json.dumps(commands, ensure_ascii=False))
    if not (await writes.eval(f"{_FENCED}{then}\nreturn 1", 0, *arguments).execute())[0]:
        raise LeaseLost
