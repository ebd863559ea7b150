"""Tells one instalment of a tale, keeping the best of several drafts of each sentence."""

import math
import re

import numpy as np

from engines.runtime import Decoding, Runtime, Step
from engines.sampler import Sampler
from engines.story.company import Company
from engines.story.drafter import Draft, Drafter
from engines.story.hints import REACH, Reader, Steering
from engines.story.judge import Judge
from engines.story.lexicon import unfinished
from engines.story.opening import Words
from engines.story.text import bigrams, framed
from engines.vocabulary import Vocabulary

DRAFTS = 5
CONTEXT = 400  # characters that the network reads again before it goes on
MISSED, LOST = (
    50,
    150,
)  # characters without the hero, after which some and all drafts lead with them
TRIES = 60  # drafts that may fail before the instalment ends where it can
_BETWEEN = re.compile(r'[.!?]"?\s$')


class Teller:
    def __init__(
        self,
        runtime: Runtime,
        vocabulary: Vocabulary,
        words: Words,
        sampler: Sampler,
        cast: list[str],
        own: list[str],
        effort: float,
    ) -> None:
        self._runtime, self._vocabulary, self._words = runtime, vocabulary, words
        self._sampler = sampler
        self._drafter = Drafter(runtime, words, own, sampler)
        self._drafts = max(1, round(DRAFTS * effort))
        self.cast = cast

    def tell(self, text: str, shortest: int, longest: int, closing: bool) -> Decoding[str]:
        """Return what follows a text: whole sentences, with every quote closed."""
        head = yield from self._read(text)
        closed, stuck = head, False
        start, told, failures, ended = len(head.reader.text), "", 0, False
        while failures < TRIES and not (ended if closing else len(told) >= shortest):
            written, last = len(head.text) - start, closing and len(told) >= shortest
            self.cast = self.cast or self._words.cast(told)
            left = max(1, shortest + 80 - written) if closing else math.inf
            head.reader.steer(Steering(cast=tuple(self.cast), left=left))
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
            if head.text.rstrip().rsplit("\n")[-1].count('"') % 2 == 0:
                closed, told, ended = head, head.text[start:].rstrip(), last
        return told

    def _read(self, text: str) -> Decoding[Draft]:
        """Read a text in the alignment that ends with its last character."""
        reader = Reader(self._vocabulary, self._words.nouns, writing=True)
        reader.steer(Steering(cast=tuple(self.cast), left=math.inf))
        *rows, last = map(reader.read, bigrams(framed(text, len(text) % 2 == 1)[-REACH:]))
        reader.quoted = text.rsplit("\n")[-1].count('"') % 2 == 1
        state = self._runtime.blank(1)
        for row in rows[-CONTEXT // 2 :]:
            _, state = yield Step({"ids": np.array([row], np.int32), "state": state})
        # A whole word is not to grow longer: the user's prince must not become a princess.
        spaced = re.search(r"[\w.,;:!?]$", text) or (text.endswith('"') and not reader.quoted)
        return Draft(
            reader, last, state[0], " " * bool(spaced and not self._words.is_cut_short(text))
        )

    def _sentence(
        self, head: Draft, room: int, overdue: bool, last: bool, stuck: bool
    ) -> Decoding[Draft | None]:
        text = head.text.removesuffix(unfinished(head.text))
        company = Company(self._words, text, self.cast)
        judge = Judge(head.text, company, self._words)
        leads = [""] * (self._drafts if self._sampler.temperature else 1)
        if _BETWEEN.search(text[-3:]) and not head.reader.quoted:
            absence = company.absence() + (LOST // 2 if overdue else 0)
            led = (
                len(leads)
                if last or stuck or absence > LOST
                else len(leads) // 2
                if absence > MISSED
                else 0
            )
            leads[:led] = self._sampler.random.choice(company.leads(last), led).tolist()
        drafts = yield from self._drafter.write(head, leads, judge, room - 12, overdue)
        options = [(company.recast(draft.text[len(text) :]), draft) for draft in drafts]
        options.sort(
            key=lambda option: judge.merit(option[0], option[1].log_probability), reverse=True
        )
        for sentence, draft in options:
            if len(sentence) <= room and not judge.forbids(sentence):
                return (
                    draft
                    if text + sentence == draft.text
                    else (yield from self._reread(head, text + sentence))
                )
        return None

    def _reread(self, head: Draft, text: str) -> Decoding[Draft]:
        """Take the model through a sentence that has been changed."""
        reader, row, state = head.reader.fork(), head.row, head.state[None]
        for bigram in bigrams(text[len(reader.text) :]):
            _, state = yield Step({"ids": np.array([row], np.int32), "state": state})
            row = reader.read(bigram)
        return Draft(reader, row, state[0], text[len(reader.text) :])
