"""Writes several drafts of a tale's next sentence side by side.

A mask keeps to real words. A word that makes phrasing unknown to the corpus is drawn again.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engines.fingerprints import seen
from engines.runtime import Array, Decoding, Runtime, Step
from engines.sampler import Sampler, log_softmax
from engines.story.hints import Reader
from engines.story.judge import Judge
from engines.story.lexicon import Lexicon, unfinished
from engines.story.opening import Words
from engines.story.phrasing import TOKEN, unit

LONG = 150  # past this many characters, a full stop grows likelier with each one
PRESSED = 45  # and so it does when only this many are left
LED = -1.2  # the log-probability at which a dictated bigram is counted
REDRAWS = 3  # of one word
ODD = -3.0  # what odd phrasing costs if it stays
# After `!"` and a space may come "said the fox", so that is no end.
_END = re.compile(r'(?:[.!?][ \n]|\."[ \n]|[!?]"\n)$')


@dataclass(slots=True)
class Draft:
    """A place in a tale: what the model has read, and its input and state for the next step."""

    reader: Reader
    row: tuple[int, ...]
    state: Array
    due: str = ""  # characters that must come next
    log_probability: float = 0.0
    checked: int = 0  # how much of the text has had its phrasing checked
    phrase: tuple[str, ...] = ()  # the last two units of that
    fallback: "Draft | None" = None  # where to go back to
    redraws: int = 0
    finished: bool = False

    @property
    def text(self) -> str:
        return self.reader.text + self.due

    def fork(self, due: str) -> "Draft":
        return Draft(
            self.reader.fork(),
            self.row,
            self.state,
            due,
            self.log_probability,
            self.checked,
            self.phrase,
        )


class Drafter:
    def __init__(
        self, runtime: Runtime, words: Words, own: Sequence[str], sampler: Sampler
    ) -> None:
        self._runtime, self._words, self._sampler = runtime, words, sampler
        self._bigrams = words.lexicon.bigrams
        self._own = Lexicon(own, self._bigrams) if own else None
        self._people = set(own)

    def write(
        self, head: Draft, leads: Sequence[str], judge: Judge, room: int, overdue: bool
    ) -> Decoding[list[Draft]]:
        """Write a sentence from each lead. One that runs out of room, or of words, is dropped."""
        live, start, done = (
            [self._begun(head, lead) for lead in leads],
            len(head.text),
            list[Draft](),
        )
        # The last stragglers would be rambling sentences, and the slowest to wait for.
        for step in range(room):
            if not live or (step > 60 and len(done) >= 0.6 * len(leads)):
                break
            ids, state = (
                np.array([d.row for d in live], np.int32),
                np.array([d.state for d in live]),
            )
            logits, state = yield Step({"ids": ids, "state": state})
            scores, masks = log_softmax(logits), np.array([self._mask(draft) for draft in live])
            for row, draft in zip(logits, live, strict=True):
                self._nudge(row, draft, len(draft.reader.text) - start, room, overdue)
            moved = [
                self._advanced(draft, token, float(scores[n, token]), state[n], judge)
                for n, (draft, token) in enumerate(
                    zip(live, self._sampler.draw(logits, masks).tolist(), strict=True)
                )
                if masks[n, token] or len(draft.due) > 1
            ]
            done += [draft for draft in moved if draft.finished]
            live = [d for d in moved if not d.finished and len(d.reader.text) - start < room]
        return done

    def _begun(self, head: Draft, lead: str) -> Draft:
        draft = head.fork(head.due + lead)
        whole = draft.text.removesuffix(unfinished(draft.text))
        draft.log_probability, draft.checked = 0.0, len(whole)
        draft.phrase = tuple(
            unit(token, self._words.nouns, self._people)
            for token in TOKEN.findall(f"\n\n{whole[-60:]}")[-2:]
        )
        return draft

    def _advanced(
        self, draft: Draft, token: int, score: float, state: Array, judge: Judge
    ) -> Draft:
        reader, dictated, start = draft.reader, len(draft.due) > 1, judge.start
        bigram = draft.due[:2] if dictated else self._bigrams.tokens[token]
        if not dictated:
            draft.fallback = draft.fallback or draft.fork(draft.due)
            if len(reader.text) > start + 2 and _END.search(reader.text[-2:] + bigram[0]):
                # The bigram reaches into the next sentence, which is left to choose for itself.
                draft.due, draft.finished = bigram[0], True
                return draft
        before = draft.fork(bigram[0]) if not (dictated or bigram[0].isalpha()) else None
        draft.row, draft.state, draft.due = reader.read(bigram), state, draft.due[2:]
        draft.log_probability += LED if dictated else score
        if dictated or bigram.isalpha():
            return draft
        checked = draft.checked
        if not self._reads_well(draft, judge):
            if draft.fallback and draft.redraws < REDRAWS and self._sampler.temperature:
                again = draft.fallback.fork(draft.fallback.due)
                again.fallback, again.redraws = draft.fallback, draft.redraws + 1
                return again
            draft.log_probability += ODD
        if draft.checked > checked:
            draft.fallback, draft.redraws = None, 0
            if before and bigram[1].isalpha():  # the next word's first letter is open to change too
                before.checked, before.phrase, draft.fallback = draft.checked, draft.phrase, before
        draft.finished = len(reader.text) > start + 2 and bool(_END.search(reader.text[-3:]))
        return draft

    def _reads_well(self, draft: Draft, judge: Judge) -> bool:
        """Check each word and mark that has been completed since the last time."""
        text, well = draft.reader.text, True
        for found in TOKEN.finditer(text, draft.checked, len(text) - len(unfinished(text))):
            newest = unit(found[0], self._words.nouns, self._people)
            well &= seen(self._words.triples, " ".join((*draft.phrase, newest)))
            well = well and not judge.objects(text[: found.start()], found[0])
            draft.checked, draft.phrase = found.end(), (draft.phrase[-1], newest)
        return well

    def _mask(self, draft: Draft) -> NDArray[np.bool_]:
        lexicon, prefix = self._words.lexicon, unfinished(draft.reader.text)
        mask: NDArray[np.bool_] = lexicon.allowed(prefix)
        if self._own and prefix:
            mask = mask | self._own.allowed(prefix)
        if len(draft.due) == 1:
            mask = (mask if draft.due.isalpha() else lexicon.allowed("")) & self._bigrams.starting(
                draft.due
            )
        return mask & self._bigrams.in_quotes if draft.reader.quoted else mask

    def _nudge(self, logits: Array, draft: Draft, length: int, room: int, overdue: bool) -> None:
        """Lean towards the user's own words, and towards closing what has gone on too long."""
        if (excess := max(length - LONG, length + PRESSED - room)) > 0:
            logits += excess / 15 * self._bigrams.stops
        if overdue and draft.reader.quoted:
            logits += 2.5 * self._bigrams.quotes
        if self._own and len(draft.reader.word) >= 2:
            logits += self._own.allowed(unfinished(draft.reader.text))
