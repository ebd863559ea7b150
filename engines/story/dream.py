"""Free writing, with no plot: `/dream`, and `/more` and `/end` after it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from random import Random
from typing import Any

from engines.protocol import LazyText, Reply, Request, UserError
from engines.runtime.batching import Decoding, Runtime
from engines.runtime.fingerprints import Known
from engines.runtime.sampler import Sampler, temperature
from engines.runtime.vocabulary import Vocabulary
from engines.story.generator import TaleGenerator
from engines.story.gentle import GRIM, ROUGH
from engines.story.hints import OWN, REACH
from engines.story.lexicon import SLURS, Bigrams, Lexicon
from engines.story.opening import Phrasebook
from engines.story.prose import OwnProse
from engines.story.text import WORD, is_quoting, readable, unreadable

LENGTHS = {"short": (280, 500), "medium": (620, 900), "long": (1400, 1800)}
ENDING = (300, 900)
TEMPERATURE = 0.65
COMMON = 300  # so many of the commonest words, less the nouns, may join an operator's own
_DANGLING = re.compile(
    r"(?i)(\b(an?|the|and|but|or|of|to|in|on|at|with|for|from|that|who|was|were|had|his|my|their|"
    r"when|so|very|into|could|would|not|named|called|said)|[,;:-])$"
)


def _gentle(words: Iterable[str]) -> list[str]:
    return [word for word in words if not (GRIM.match(word) or ROUGH.fullmatch(word))]


class Dreamer:
    def __init__(self, runtime: Runtime, vocabulary: Vocabulary, tables: Mapping[str, Any]) -> None:
        self._runtime, self._vocabulary = runtime, vocabulary
        bigrams, counts, nouns = Bigrams(vocabulary.tokens), tables["words"], tables["nouns"]
        triples, runs = Known(tables, "triples"), Known(tables, "runs")
        self.words = Phrasebook(Lexicon(_gentle(counts), bigrams), counts, nouns, triples, runs)
        self.prose = OwnProse(tables["prose"]) if tables.get("prose") else None
        self._voice = self.words
        if self.prose:
            # With Grimm's nouns out of reach, the network cannot drift back into his tales.
            common = sorted(counts, key=counts.__getitem__, reverse=True)[:COMMON]
            words = [*self.prose.spelled, *(w for w in common if w.lower() not in nouns)]
            lexicon = Lexicon(_gentle(words), bigrams, digits=True)
            self._voice = replace(self.words, lexicon=lexicon, style=OWN)

    def begin(self, request: Request, typed: str) -> Decoding[Reply]:
        if typed and not WORD.search(readable(typed)):
            raise UserError(
                "I tell tales in English, so I cannot start from “{text}”. "
                "Try /story a clever fox.",
                text=typed[:40],
            )
        # "There was once a" is no way to begin an operator's prose.
        opening = typed if self.prose else self.words.begin(typed, Random(request.seed))
        whole = self.words.whole_words(text := readable(opening))
        state = {
            "text": text,
            "asked": request.text,
            "cast": self.words.cast(whole),
            "own": self._own_words(opening, whole),
        }
        reply = yield from self._instalment(request, state, opening)
        foreign = unreadable(typed)[:40]
        note = LazyText("I kept “{text}” but cannot read it, so the tale ignores it.", text=foreign)
        return replace(reply, notes=(note,) if foreign else ())

    def go_on(self, request: Request) -> Decoding[Reply]:
        if "text" not in request.state or request.state["ended"]:
            raise UserError("There is no tale to go on with. Start one with /story.")
        text = request.state["text"]
        text += "\n" * text.endswith('"')  # or this message might begin with "said the fox"
        return self._instalment(request, {**request.state, "text": text}, "")

    def finish(self, opening: str, request: Request) -> Decoding[str]:
        """Return what brings an opening to the end of its sentence."""
        text = readable(opening)
        if not (_DANGLING.search(text) or self.words.is_cut_short(text)):
            return '."' if is_quoting(text) else "."
        sampler, cast = Sampler(request.seed, TEMPERATURE, 24, 0.97), self.words.cast(text)
        generator = TaleGenerator(self._runtime, self._vocabulary, self.words, sampler, cast, [], 2)
        # The less room it has, the less nonsense it can write.
        for room in (40, 120):
            if told := (yield from generator.tell(text, 1, room, closing=False)):
                return told
        return '..."' if is_quoting(text) else "..."

    def _instalment(
        self, request: Request, state: Mapping[str, Any], opening: str
    ) -> Decoding[Reply]:
        text, own = state["text"], state["own"]
        sampler = Sampler(request.seed, temperature(TEMPERATURE, request.settings), 24, 0.97)
        words = [*own, *(f"{word}'s" for word in own)]
        generator = TaleGenerator(
            self._runtime,
            self._vocabulary,
            self._voice,
            sampler,
            state["cast"],
            words,
            request.effort,
        )
        closing = request.command == "end"
        shortest, longest = ENDING if closing else LENGTHS[request.settings.get("length", "medium")]
        # A short opening counts towards the instalment; a long one does not crowd it out.
        used = min(len(opening), shortest // 3)
        told = yield from generator.tell(text, shortest - used, longest - used, closing)
        if not told:
            raise UserError("I could not find a way to go on from there. Try again, or reword it.")
        state = {**state, "text": (text + told)[-REACH:], "cast": generator.cast, "ended": closing}
        if opening and not text.endswith(opening[-1]) and not opening[-1].isalpha():
            told = " " + told.lstrip()  # the opening ends in something that the model did not read
        told = WORD.sub(lambda word: own.get(word[0], word[0]), told)
        again = (LazyText("Another"), f"/dream {state['asked']}")
        onward = ((LazyText("Go on"), "/more"), (LazyText("End it"), "/end"), again)
        return Reply(
            (opening + told).strip(),
            notes=(LazyText("The end."),) if closing else (),
            state=state,
            offers=[[again] if closing else onward],
        )

    def _own_words(self, opening: str, whole: str) -> dict[str, str]:
        """Map the words that only the user brought, as the model spells them, to how they did."""
        spelled = {readable(word): word for word in re.findall(r"[^\W\d_]+", opening)}
        words = {word.removesuffix("'s") for word in WORD.findall(whole) if not SLURS.match(word)}
        return {
            w: spelled.get(w, w)
            for w in sorted(words)
            if w not in self._voice.lexicon or spelled.get(w, w) != w
        }
