"""Tells one instalment of a tale, keeping the best of several drafts of each sentence."""

import math
import re

from engines.runtime.batching import Decoding, Runtime
from engines.runtime.sampler import Sampler
from engines.runtime.vocabulary import Vocabulary
from engines.story.cast import Cast
from engines.story.decoder import Draft, SentenceDecoder
from engines.story.hints import OWN, REACH, Reader, TaleSteering
from engines.story.lexicon import unfinished
from engines.story.opening import Phrasebook
from engines.story.reranker import Reranker
from engines.story.state_cache import CachedState, read
from engines.story.text import bigrams, framed, is_quoting

DRAFTS = 5
CONTEXT = 400  # characters that the network reads again before it goes on
MISSED, LOST = 50, 150  # characters without the hero, after which some and all drafts lead with it
TRIES = 60  # drafts that may fail before the instalment ends where it can
_BETWEEN = re.compile(r'[.!?]"?\s$')


class TaleGenerator:
    def __init__(
        self,
        runtime: Runtime,
        vocabulary: Vocabulary,
        words: Phrasebook,
        sampler: Sampler,
        cast: list[str],
        own: list[str],
        effort: float,
    ) -> None:
        self._runtime, self._vocabulary, self._words = runtime, vocabulary, words
        self._sampler = sampler
        self._decoder = SentenceDecoder(words, own, sampler)
        self._drafts = max(1, round(DRAFTS * effort))
        self.cast = cast

    def tell(self, text: str, shortest: int, longest: int, closing: bool) -> Decoding[str]:
        """Return what follows a text: whole sentences, with every quote closed."""
        head = yield from self._read(text)
        closed, stuck = head, False
        start, told, failures, ended = len(head.place.reader.text), "", 0, False
        while failures < TRIES and not (ended if closing else len(told) >= shortest):
            written, last = len(head.text) - start, closing and len(told) >= shortest
            self.cast = self.cast or self._words.cast(told)
            left = max(1, shortest + 80 - written) if closing else math.inf
            head.place.reader.steer(TaleSteering(self._words.style, tuple(self.cast), left))
            best = yield from self._sentence(
                head, longest - written, written > shortest - 100, last, stuck
            )
            if best is None:
                failures += self._drafts
                self._sampler.temperature = max(0.5, min(0.9, self._sampler.temperature))
                # A speech may have left no room to end it, or the model may be stuck in a rut.
                head, stuck = closed, True
                continue
            head, stuck = best, False
            if not is_quoting(head.text.rstrip()):
                closed, told, ended = head, head.text[start:].rstrip(), last
        return told

    def _read(self, text: str) -> Decoding[Draft]:
        """Read a text in the alignment that ends with its last character."""
        reader = Reader(self._vocabulary, self._words.nouns, writing=True)
        reader.steer(TaleSteering(self._words.style, tuple(self.cast), math.inf))
        whole = framed(text, len(text) % 2 == 1)[-REACH:]
        rows = [reader.read(bigram) for bigram in bigrams(whole[: max(2, len(whole) - CONTEXT)])]
        place = yield from read(CachedState(reader, rows[-1], self._runtime.blank(1)[0]), whole)
        place.reader.quoted = quoted = is_quoting(text)
        # A whole word is not to grow longer: the user's prince must not become a princess.
        spaced = re.search(r"[\w.,;:!?']$", text) or (text.endswith('"') and not quoted)
        return Draft(place, " " * bool(spaced and not self._words.is_cut_short(text)))

    def _sentence(
        self, head: Draft, room: int, overdue: bool, last: bool, stuck: bool
    ) -> Decoding[Draft | None]:
        text = head.text.removesuffix(unfinished(head.text))
        cast = Cast(self._words, text, self.cast)
        reranker = Reranker(head.text, cast, self._words)
        leads = [""] * (self._drafts if self._sampler.temperature else 1)
        # A fairy tale's ways to begin a sentence would spoil an operator's style.
        between = _BETWEEN.search(text[-3:]) and not head.place.reader.quoted
        if between and self._words.style != OWN:
            absence = cast.absence() + (LOST // 2 if overdue else 0)
            lost = last or stuck or absence > LOST
            led = len(leads) if lost else len(leads) // 2 if absence > MISSED else 0
            leads[:led] = self._sampler.random.choice(cast.leads(last), led).tolist()
        drafts = yield from self._decoder.write(head, leads, reranker, room - 12, overdue)
        options = [(cast.recast(draft.text[len(text) :]), draft) for draft in drafts]
        options.sort(
            key=lambda pair: reranker.merit(pair[0], pair[1].log_probability), reverse=True
        )
        for sentence, draft in options:
            if len(sentence) <= room and not reranker.forbids(sentence):
                # The model reads again from the first word that the recasting changed, if any.
                whole, places = text + sentence, (draft.place, *draft.trail[::-1])
                kept = next((p for p in places if whole.startswith(p.reader.text)), head.place)
                place = yield from read(kept, whole)
                return Draft(place, whole[len(place.reader.text) :])
        return None
