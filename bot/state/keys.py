"""The name of everything in Redis, apart from RQ's own keys.

A key that holds something on a user starts with `chat:ID:` for their private chat, or ends with
`:user:ID`, so that `/forget` finds it. A chat's keys start with `chat:ID:`, so that they can move.
"""

FORMAT = 1
PREFIX = f"nightquill:{FORMAT}"


def key(*parts: object) -> str:
    return ":".join(map(str, (PREFIX, *parts)))


def of_chat(chat: int | str, *parts: object) -> str:
    return key("chat", chat, *parts)


def of_member(chat: int | str, user: int, *parts: object) -> str:
    return of_chat(chat, *parts, "user", user)


def of_user(user: int, *parts: object) -> str:
    return key(*parts, "user", user)
