"""`/story`, `/more` and `/end`."""

import re
from dataclasses import replace
from functools import partial
from random import Random

from checkpoints.format import Checkpoint
from engines.protocol import LazyText, Reply, Request, UserError
from engines.runtime.batching import Decoding
from engines.runtime.engine import OnnxEngine
from engines.runtime.fingerprints import Known
from engines.runtime.sampler import Sampler, temperature
from engines.story import plain_words
from engines.story.generator import TaleGenerator
from engines.story.hints import REACH
from engines.story.lexicon import SLURS, Bigrams, Lexicon
from engines.story.opening import Phrasebook
from engines.story.text import WORD, readable, tidy, unreadable

LONGEST_OPENING = 20_000
LENGTHS = {"short": (280, 500), "medium": (620, 900), "long": (1400, 1800)}
ENDING = (300, 900)
TEMPERATURE = 0.65


class StoryEngine(OnnxEngine):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        tables = checkpoint.tables
        lexicon = Lexicon(tables["words"], Bigrams(self.vocabulary.tokens))
        triples, runs = Known(tables, "triples"), Known(tables, "runs")
        self.words = Phrasebook(lexicon, tables["words"], tables["nouns"], triples, runs)
        self._generator = partial(TaleGenerator, self.runtime, self.vocabulary, self.words)

    def answer(self, request: Request) -> Decoding[Reply]:
        if request.in_plain_words:
            request = replace(request, text=plain_words.arguments(request.text))
        if request.command == "story":
            opening, notes = self._opening(request)
            text = readable(opening)
            whole = self.words.whole_words(text)
            asked, cast, own = request.text, self.words.cast(whole), self._own_words(opening, whole)
        elif "text" not in request.state or request.state["ended"]:
            raise UserError("There is no tale to go on with. Start one with /story.")
        else:
            opening, notes = "", ()
            text, asked, cast, own = (
                request.state[key] for key in ("text", "asked", "cast", "own")
            )
            if text.endswith('"'):
                text += "\n"  # or this message might begin with "said the fox"
        sampler = Sampler(request.seed, temperature(TEMPERATURE, request.settings), 24, 0.97)
        generator = self._generator(
            sampler, cast, [*own, *(f"{word}'s" for word in own)], request.effort
        )
        closing = request.command == "end"
        shortest, longest = ENDING if closing else LENGTHS[request.settings.get("length", "medium")]
        # A short opening counts towards the instalment; a long one does not crowd it out.
        used = min(len(opening), shortest // 3)
        told = yield from generator.tell(text, shortest - used, longest - used, closing)
        if not told:
            raise UserError("I could not find a way to go on from there. Try again, or reword it.")
        state = {
            "text": (text + told)[-REACH:],
            "asked": asked,
            "cast": generator.cast,
            "own": own,
            "ended": closing,
        }
        if opening and not text.endswith(opening[-1]) and not opening[-1].isalpha():
            told = " " + told.lstrip()  # the opening ends in something that the model did not read
        told = WORD.sub(lambda word: own.get(word[0], word[0]), told)
        again = (LazyText("Another"), f"/story {asked}")
        onward = ((LazyText("Go on"), "/more"), (LazyText("End it"), "/end"), again)
        return Reply(
            (opening + told).strip(),
            notes=(LazyText("The end."),) if closing else notes,
            state=state,
            offers=[[again] if closing else onward],
        )

    def _opening(self, request: Request) -> tuple[str, tuple[LazyText, ...]]:
        typed = request.text.strip() or request.prime
        if len(typed) > LONGEST_OPENING:
            raise UserError("An opening can have up to {limit} characters.", limit=LONGEST_OPENING)
        typed = "\n".join(filter(None, map(tidy, typed.splitlines())))
        foreign = unreadable(typed)[:40]
        if typed and not WORD.search(readable(typed)):
            raise UserError(
                "I tell tales in English, so I cannot start from “{text}”. "
                "Try /story a clever fox.",
                text=typed[:40],
            )
        note = LazyText("I kept “{text}” but cannot read it, so the tale ignores it.", text=foreign)
        return self.words.begin(typed, Random(request.seed)), (note,) if foreign else ()

    def _own_words(self, opening: str, whole: str) -> dict[str, str]:
        """Map the words that only the user brought, as the model spells them, to how they did."""
        spelled = {readable(word): word for word in re.findall(r"[^\W\d_]+", opening)}
        words = {word.removesuffix("'s") for word in WORD.findall(whole) if not SLURS.match(word)}
        return {
            w: spelled.get(w, w)
            for w in sorted(words)
            if not self.words.knows(w) or spelled.get(w, w) != w
        }
