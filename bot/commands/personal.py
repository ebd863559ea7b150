"""A user's own prime text, settings and data."""

from bot.commands.context import Context
from bot.messages import Answer, Button, Message, Text
from engines import registry
from engines.protocol import LazyText, Request, UserError, complete

LONGEST_PRIME = 4000


async def prime(context: Context, message: Message) -> Answer:
    conversations, chat, user = context.conversations, message.chat, message.user
    primed = [name for name, spec in registry.ENGINES.items() if spec.primed]
    first, text = [*message.text.split(None, 1), "", ""][:2]
    first = first.lower()
    if "clear" in (first, text.lower()):
        named = [word for word in (first, text.lower()) if word not in ("clear", "")]
        if set(named) <= set(primed):
            await conversations.clear_primes(chat, user, named or primed)
            return Answer(LazyText("Your opening is cleared."))
    usage = LazyText(
        "Set one with /prime {engines} TEXT, or remove it with /prime clear.",
        engines="|".join(primed),
    )
    if first and first not in primed:
        return Answer(usage)
    if not text:
        primes = (await conversations.recall(chat, user)).primes
        shown = "\n".join(f"{name}: {opening}" for name, opening in primes.items())
        return Answer(shown or LazyText("You have no stored opening here."), notes=(usage,))
    if len(text) > LONGEST_PRIME:
        raise UserError("An opening can have up to {limit} characters.", limit=LONGEST_PRIME)
    # The engine refuses an opening that it cannot use now, and not at every later request.
    command = registry.ENGINES[first].command
    await complete(await context.engine(first), Request(command, prime=text))
    await conversations.set_prime(chat, user, first, text)
    return Answer(LazyText("Saved. A bare /{command} now starts with it.", command=command))


async def settings(context: Context, message: Message) -> Answer:
    if message.text:
        name, _, value = " ".join(message.text.lower().split()).partition(" ")
        await context.conversations.set_setting(message.user, *registry.setting(name, value))
    chosen = (await context.conversations.recall(message.chat, message.user)).settings
    lines: list[Text] = []
    buttons: list[list[Button]] = []
    for name, setting in registry.SETTINGS.items():
        current = chosen.get(name, setting.default)
        lines.append(
            LazyText("{name}: {value}", name=setting.label, value=setting.choices[current])
        )
        buttons.append(
            [
                (
                    LazyText("✓ {label}", label=label) if value == current else label,
                    f"/settings {name} {value}",
                )
                for value, label in setting.choices.items()
            ]
        )
    return Answer(title=LazyText("Your settings"), notes=tuple(lines), buttons=buttons, menu=True)


async def reset(context: Context, message: Message) -> Answer:
    await context.conversations.reset(message.chat, message.user, message.topic)
    return Answer(LazyText("Our conversation here is cleared. Your openings and settings stay."))


async def forget(context: Context, message: Message) -> Answer:
    await context.conversations.forget(message.user)
    return Answer(LazyText("I have erased everything that I held on you, in every chat."))
