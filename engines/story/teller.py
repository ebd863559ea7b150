"""Writes one instalment of a tale, keeping the best of several drafts of each sentence."""

import math
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engines.runtime import Array, Decoding, Runtime, Step
from engines.sampler import Sampler, log_softmax
from engines.story.hints import REACH, Reader, Steering
from engines.story.judge import Judge
from engines.story.lexicon import Bigrams, Lexicon, unfinished
from engines.story.opening import Words
from engines.story.text import FINISH, bigrams, framed
from engines.vocabulary import Vocabulary

DRAFTS = 5
CONTEXT = 500  # characters that the network reads again before it goes on
LONG_SENTENCE = 130  # past this, a full stop grows likelier with every character
TRIES = 12  # rounds of drafts that may all fail before the instalment ends where it can
_SENTENCE_END = re.compile(rf'(?:[.!?]"?[ \n{FINISH}]|[,;:]"\n)[A-Za-z"{FINISH}]?$')
_CLOSED = re.compile(r'[.!?]"?(?=\s|$)')


@dataclass(frozen=True)
class Model:
    runtime: Runtime
    vocabulary: Vocabulary
    words: Words
    bigrams: Bigrams
    corpus: NDArray[np.uint8]  # fingerprints
    stops: NDArray[np.bool_]
    quotes: NDArray[np.bool_]
    breaks: NDArray[np.bool_]
    finishes: NDArray[np.bool_]


@dataclass(slots=True)
class _Draft:
    reader: Reader
    row: tuple[int, ...]  # the next input
    state: Array
    log_probability: float = 0.0


class Teller:
    def __init__(self, model: Model, sampler: Sampler, cast: list[str], own: list[str]) -> None:
        self._model = model
        self._sampler = sampler
        self._own = Lexicon(own, model.bigrams)
        self.cast = cast
        self.ended = False

    def tell(self, text: str, shortest: int, longest: int, closing: bool) -> Decoding[str]:
        """Return what follows a text: whole sentences, with every quote closed."""
        head = yield from self._read(text, shortest if closing else math.inf)
        start = self._start = len(head.reader.text)
        self._finished_word = not self._model.words.is_cut_short(text)
        told, failures = "", 0
        while (
            failures < TRIES
            and not self.ended
            and len(told) < (longest - 150 if closing else shortest)
        ):
            written = len(head.reader.text) - start
            self.cast = self.cast or self._model.words.cast(told)
            left = shortest - written if closing else math.inf
            head.reader.steer(Steering(cast=tuple(self.cast), left=left))
            drafts = yield from self._drafts(head, shortest - written, longest - written, closing)
            best = self._best(head, drafts)
            if best is None:
                failures += 1
                self._sampler.temperature = max(0.5, min(1.0, self._sampler.temperature))
                continue
            head, head.log_probability = best, 0.0
            told = _closed(head.reader.text, start) or told
            self.ended = FINISH in head.reader.text
        return told

    def _read(self, text: str, left: float) -> Decoding[_Draft]:
        """Read a text in the alignment that ends with its last character."""
        model = self._model
        reader = Reader(model.vocabulary, model.words.nouns)
        reader.steer(Steering(cast=tuple(self.cast), left=left))
        *rows, last = map(reader.read, bigrams(framed(text, len(text) % 2 == 1)[-REACH:]))
        reader.quoted = text.rsplit("\n")[-1].count('"') % 2 == 1
        state = model.runtime.blank(1)
        for row in rows[-CONTEXT // 2 :]:
            _, state = yield Step({"ids": np.array([row], np.int32), "state": state})
        return _Draft(reader, last, state[0])

    def _drafts(self, head: _Draft, due: int, room: int, closing: bool) -> Decoding[list[_Draft]]:
        """Write several next sentences side by side. One that runs out of room is dropped."""
        count = DRAFTS if self._sampler.temperature else 1
        live = [_Draft(head.reader.fork(), head.row, head.state) for _ in range(count)]
        state, done = np.tile(head.state, (count, 1)), []
        for length in range(0, room - 1, 2):
            ids = np.array([draft.row for draft in live], np.int32)
            logits, state = yield Step({"ids": ids, "state": state})
            masks = np.array(
                [self._mask(draft.reader, closing and due - length < 200) for draft in live]
            )
            scores = log_softmax(logits)
            self._nudge(logits, live, length, due, closing)
            going = []
            for n, (draft, token) in enumerate(
                zip(
                    live,
                    self._sampler.draw(logits, masks | ~masks.any(1, keepdims=True)),
                    strict=True,
                )
            ):
                if masks[n, token]:
                    draft.log_probability += scores[n, token]
                    draft.row = draft.reader.read(self._model.bigrams.tokens[token])
                    if length > 2 and _SENTENCE_END.search(draft.reader.text[-5:]):
                        draft.state = state[n]
                        done.append(draft)
                    elif FINISH not in draft.reader.text[-2:]:
                        going.append(n)
            # The last straggler would be a rambling sentence, and the slowest to wait for.
            if not going or (
                len(going) == 1 and len(done) >= DRAFTS - 1 and length > LONG_SENTENCE
            ):
                break
            if len(going) < len(live):
                live, state = [live[n] for n in going], state[going]
        return done

    def _mask(self, reader: Reader, may_finish: bool) -> NDArray[np.bool_]:
        model, prefix = self._model, unfinished(reader.text)
        mask: NDArray[np.bool_]
        if len(reader.text) == self._start and prefix and self._finished_word:
            mask = model.words.lexicon.allowed("") & model.bigrams.gaps
        else:
            mask = model.words.lexicon.allowed(prefix) | self._own.allowed(prefix)
        if reader.quoted:
            mask = mask & ~(model.breaks | model.finishes) | mask & model.quotes & model.breaks
        return mask if may_finish else mask & ~model.finishes

    def _nudge(
        self, logits: Array, live: list[_Draft], length: int, due: int, closing: bool
    ) -> None:
        """Lean towards the user's own words, and towards closing what has gone on too long."""
        model, overdue = self._model, max(0, length - due)
        if pressure := max(0, length - LONG_SENTENCE) / 25 + overdue / 30:
            logits += pressure * model.stops
        if closing:
            logits += (1 + overdue / 40) * model.finishes
        for row, draft in zip(logits, live, strict=True):
            if overdue and draft.reader.quoted:
                row += overdue / 30 * model.quotes
            if len(draft.reader.word) >= 2:
                row += self._own.allowed(unfinished(draft.reader.text))

    def _best(self, head: _Draft, drafts: list[_Draft]) -> _Draft | None:
        model, text = self._model, head.reader.text
        # A bigram can overshoot a sentence by a letter, which belongs to the next one.
        start = max(self._start, len(text) - len(unfinished(text)))
        judge = Judge(text[:start], self.cast, model.words.nouns, model.corpus)
        sentences = [d.reader.text[start:].removesuffix(unfinished(d.reader.text)) for d in drafts]
        merits = [judge.merit(s, d.log_probability) for s, d in zip(sentences, drafts, strict=True)]
        ranked = sorted(range(len(drafts)), key=merits.__getitem__, reverse=True)
        return next((drafts[n] for n in ranked if not judge.forbids(sentences[n])), None)


def _closed(text: str, start: int) -> str:
    """Return the text from `start` up to its last sentence end that leaves no quote open."""
    text = text.replace(FINISH, " ")
    ends = (match.end() for match in reversed(list(_CLOSED.finditer(text, start))))
    end = next((n for n in ends if text[:n].rsplit("\n")[-1].count('"') % 2 == 0), start)
    return text[start:end]
