"""A user's own prime text, settings and data."""

import asyncio

from bot.commands.context import Context
from bot.messages import Answer, Button, Message, Words
from engines import registry
from engines.protocol import Note, Refusal, Request

LONGEST_PRIME = 4000


async def prime(context: Context, message: Message) -> Answer:
    memory, chat, user = context.memory, message.chat, message.user
    primed = [name for name, spec in registry.ENGINES.items() if spec.primed]
    first, text = [*message.text.split(None, 1), "", ""][:2]
    first = first.lower()
    if "clear" in (first, text.lower()):
        named = [word for word in (first, text.lower()) if word not in ("clear", "")]
        if set(named) <= set(primed):
            await memory.clear_primes(chat, user, named or primed)
            return Answer(Note("Your opening is cleared."))
    usage = Note(
        "Set one with /prime {engines} TEXT, or remove it with /prime clear.",
        engines="|".join(primed),
    )
    if first and first not in primed:
        return Answer(usage)
    if not text:
        primes = (await memory.recall(chat, user)).primes
        shown = "\n".join(f"{name}: {opening}" for name, opening in primes.items())
        return Answer(shown or Note("You have no stored opening here."), notes=(usage,))
    if len(text) > LONGEST_PRIME:
        raise Refusal("An opening can have up to {limit} characters.", limit=LONGEST_PRIME)
    # The engine refuses an opening that it cannot use now, and not at every later request.
    command = registry.ENGINES[first].command
    await asyncio.wrap_future((await context.engine(first)).submit(Request(command, prime=text)))
    await memory.set_prime(chat, user, first, text)
    return Answer(Note("Saved. A bare /{command} now starts with it.", command=command))


async def settings(context: Context, message: Message) -> Answer:
    if message.text:
        name, _, value = " ".join(message.text.lower().split()).partition(" ")
        await context.memory.set_setting(message.user, *registry.setting(name, value))
    chosen = (await context.memory.recall(message.chat, message.user)).settings
    lines: list[Words] = []
    buttons: list[list[Button]] = []
    for name, setting in registry.SETTINGS.items():
        current = chosen.get(name, setting.default)
        lines.append(Note("{name}: {value}", name=setting.label, value=setting.choices[current]))
        buttons.append(
            [
                (
                    Note("✓ {label}", label=label) if value == current else label,
                    f"/settings {name} {value}",
                )
                for value, label in setting.choices.items()
            ]
        )
    return Answer(title=Note("Your settings"), notes=tuple(lines), buttons=buttons, menu=True)


async def reset(context: Context, message: Message) -> Answer:
    await context.memory.reset(message.chat, message.user)
    return Answer(Note("Our conversation here is cleared. Your openings and settings stay."))


async def forget(context: Context, message: Message) -> Answer:
    await context.memory.forget(message.user)
    return Answer(Note("I have erased everything that I held on you, in every chat."))
