"""`/poem`, `/check` and `/card`."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from dataclasses import replace
from random import Random
from typing import Any

from checkpoints.format import Checkpoint
from engines.poem import plain_words
from engines.poem.alphabet import Alphabet
from engines.poem.check import check
from engines.poem.metre import FORMS, punctuated
from engines.poem.plan import Planner
from engines.poem.report import report
from engines.poem.request import PoemRequest, parse
from engines.poem.rhymes import standard
from engines.poem.topics import Topic, Topics
from engines.poem.writer import DRAFTS, Model, Theme, Writer, WrittenPoem
from engines.protocol import LazyText, Reply, Request, UserError
from engines.runtime.batching import Decoding
from engines.runtime.engine import OnnxEngine
from engines.runtime.sampler import Sampler, temperature
from engines.script import as_traditional, simplified, traditional, wants_traditional

TEMPERATURE = 0.8
MOST_TOPICS = 4


class PoemEngine(OnnxEngine):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        tables = checkpoint.tables
        alphabet = Alphabet(self.vocabulary, tables)
        self.topics = Topics(tables["words"], alphabet.writable)
        self._planner = Planner(tables["tones"], tables["rhymes"])
        self._model = Model(self.runtime, self.vocabulary, alphabet, self._planner.rich, tables)

    async def stream(self, request: Request) -> AsyncIterator[str | Reply]:
        if request.command == "card":  # drawing on the decode thread would hold up every request
            yield await asyncio.to_thread(_card, request.state)
        else:
            yield await asyncio.wrap_future(self.submit(request))

    def answer(self, request: Request) -> Decoding[Reply]:
        if request.command == "check":
            return report(request.text)
        if request.in_plain_words:
            request = replace(request, text=plain_words.arguments(request.text))
        random = Random(request.seed)
        order = parse(request.text, request.prime, random)
        named, unused = self.topics.find(order.topics)
        topics = named[:MOST_TOPICS] if named or order.given else [self.topics.any(random)]
        poem = yield from self._write(order, topics, request, random)
        placed = dict(zip(topics, poem.plan.placed, strict=True))
        unused += [topic.typed for topic in named if not placed.get(topic)]
        return self._reply(order, poem, [t for t in topics if placed[t]], unused, request)

    def _write(
        self, order: PoemRequest, topics: list[Topic], request: Request, random: Random
    ) -> Decoding[WrittenPoem]:
        given = dict(zip(order.given, standard(as_traditional(order.text)), strict=True))
        if order.rhyme and order.rhyme not in self._model.alphabet.rhyming:
            raise UserError("I know too few characters of the rhyme {rhyme}.", rhyme=order.rhyme)
        theme = Theme("".join(t.title for t in topics), "".join(t.imagery for t in topics))
        sampler = Sampler(
            request.seed, temperature(TEMPERATURE, request.settings), top_k=32, top_p=0.95
        )
        for drafts in (max(3, round(DRAFTS * request.effort)), DRAFTS, DRAFTS, DRAFTS):
            words = [topic.words for topic in topics]
            plans = self._planner.plans(order.form, given, order.rhyme, words, drafts, random)
            if poem := (yield from Writer(self._model, plans, theme, sampler).write()):
                return poem
            sampler.temperature = max(sampler.temperature, TEMPERATURE)
        raise UserError("I could not find a regular poem for that. Try another rhyme or opening.")

    def _reply(
        self,
        order: PoemRequest,
        poem: WrittenPoem,
        topics: list[Topic],
        unused: list[str],
        request: Request,
    ) -> Reply:
        old_script = wants_traditional(request.settings, order.traditional)
        script = str if old_script else simplified
        # Converting there and back can change a character, so the user's own are put back.
        shown = list(script(" ".join(poem.lines)).replace(" ", ""))
        if old_script == order.traditional:
            for place, character in order.given.items():
                shown[place] = character
        width = order.form.width
        lines = ["".join(shown[n : n + width]) for n in range(0, len(shown), width)]
        heads = "".join(line[0] for line in lines[: len(order.given)])
        title = (
            heads if order.acrostic else script("·".join(t.title for t in topics)) or lines[0][:2]
        )
        form = traditional(order.form.name) if old_script else order.form.name
        notes = []
        if unused:
            notes.append(
                LazyText(
                    "I could not use {topics}.", topics=", ".join(f"“{t[:30]}”" for t in unused[:8])
                )
            )
        if not check(poem.lines).regular:
            notes.append(
                LazyText(
                    "Your own characters fit no regular pattern. They stand as you wrote "
                    "them, and the rest is regular."
                )
            )
        caption = f"{form} · {script(poem.group)}"
        others = [other.name for other in FORMS if other != order.form and order.fits(other)]
        return Reply(
            _couplets(lines),
            title=f"《{title}》 {caption}",
            state={"title": title, "lines": lines, "caption": caption},
            offers=[
                [(LazyText("Another"), f"/poem {request.text}"), (LazyText("Picture"), "/card")],
                [(name, f"/poem {name} {order.formless}") for name in others],
            ],
            notes=tuple(notes),
            details={
                "traditional": _couplets(poem.lines),
                "title": title,
                "form": order.form.name,
                "rhyme": poem.group,
                "keywords": [word for word in poem.plan.placed if word],
            },
        )


def _card(poem: Mapping[str, Any]) -> Reply:
    if not poem:
        raise UserError("There is no poem to draw yet. Ask for one with /poem.")
    from engines.poem.card import draw  # Pillow and the font are loaded only if they are wanted

    return Reply("", picture=draw(poem["title"], poem["lines"], poem["caption"]))


def _couplets(lines: list[str]) -> str:
    return punctuated(lines).replace("。", "。\n").strip()
