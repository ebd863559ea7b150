"""Writes several drafts of a tale's next sentence side by side.

A mask keeps to real words. A word that makes phrasing unknown to the corpus is drawn again.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engines.runtime.batching import Array, Decoding
from engines.runtime.sampler import Sampler, log_softmax
from engines.story.lexicon import Lexicon, unfinished
from engines.story.opening import Phrasebook
from engines.story.phrasing import TOKEN, unit
from engines.story.reranker import Reranker
from engines.story.state_cache import CachedState, run

LONG = 150  # past this many characters, a full stop grows likelier with each one
PRESSED = 45  # and so it does when only this many are left
LED = -1.2  # the log-probability at which a dictated bigram is counted
REDRAWS = 3  # of one word
TRIED = 2.0  # taken from the first token of a word that failed
ODD = -3.0  # what odd phrasing costs if it stays
# After `!"` and a space may come "said the fox", so that is no end.
_END = re.compile(r'(?:[.!?][ \n]|\."[ \n]|[!?]"\n)$')


@dataclass(slots=True)
class Draft:
    place: CachedState
    due: str = ""  # characters that must come next
    log_probability: float = 0.0
    checked: int = 0  # how much of the text has had its phrasing checked
    phrase: tuple[str, ...] = ()  # the last two units of that
    trail: tuple[CachedState, ...] = ()  # where the words of that began
    fallback: "Draft | None" = None  # the start of the word that is being written
    tried: tuple[int, ...] = ()  # the first token of each try at that word
    finished: bool = False

    @property
    def text(self) -> str:
        return self.place.reader.text + self.due

    def fork(self, due: str) -> "Draft":
        return Draft(self.place, due, self.log_probability, self.checked, self.phrase, self.trail)


class SentenceDecoder:
    def __init__(self, words: Phrasebook, own: Sequence[str], sampler: Sampler) -> None:
        self._words, self._sampler = words, sampler
        self._bigrams = words.lexicon.bigrams
        self._own = Lexicon(own, self._bigrams) if own else None
        self._people = set(own)

    def write(
        self, head: Draft, leads: Sequence[str], reranker: Reranker, room: int, overdue: bool
    ) -> Decoding[list[Draft]]:
        """Write a sentence from each lead. One that runs out of room, or of words, is dropped."""
        live, done = [self._begun(head, lead) for lead in leads], list[Draft]()
        # The last stragglers would be rambling sentences, and the slowest to wait for.
        for step in range(room):
            if not live or (step > 60 and len(done) >= 0.6 * len(leads)):
                break
            yield from run(draft.place for draft in live)
            logits = np.array([draft.place.logits for draft in live])
            scores = log_softmax(logits) if len(leads) > 1 else logits  # a lone draft has no rival
            masks = np.array([self._mask(draft) for draft in live])
            for n, draft in enumerate(live):
                self._nudge(
                    logits[n], draft, len(draft.place.reader.text) - reranker.start, room, overdue
                )
            tokens = self._sampler.draw(logits, masks).tolist()
            moved = [
                self._advanced(draft, token, scores.item(n, token), reranker)
                for n, (draft, token) in enumerate(zip(live, tokens, strict=True))
                if masks[n, token] or len(draft.due) > 1
            ]
            done += [draft for draft in moved if draft.finished]
            live = [d for d in moved if not d.finished and len(d.text) - reranker.start < room]
        return done

    def _begun(self, head: Draft, lead: str) -> Draft:
        text = head.text + lead
        whole = text.removesuffix(unfinished(text))
        last = TOKEN.findall(f"\n\n{whole[-60:]}")[-2:]
        phrase = tuple(unit(token, self._words.nouns, self._people) for token in last)
        return Draft(head.place, head.due + lead, 0.0, len(whole), phrase)

    def _advanced(self, draft: Draft, token: int, score: float, reranker: Reranker) -> Draft:
        text, dictated = draft.place.reader.text, len(draft.due) > 1
        bigram = draft.due[:2] if dictated else self._bigrams.tokens[token]
        if not dictated:
            draft.fallback = draft.fallback or draft.fork(draft.due)
            if draft.fallback.place is draft.place:
                draft.tried += (token,)
            if len(text) > reranker.start + 2 and _END.search(text[-2:] + bigram[0]):
                # The bigram reaches into the next sentence, which is left to choose for itself.
                draft.due, draft.finished = bigram[0], True
                return draft
        before = draft.fork(bigram[0]) if not (dictated or bigram[0].isalpha()) else None
        draft.place, draft.due = draft.place.after(bigram), draft.due[2:]
        draft.log_probability += LED if dictated else score
        if not draft.fallback or dictated or bigram.isalpha():
            return draft
        checked = draft.checked
        if not self._reads_well(draft, reranker):
            if len(draft.tried) <= REDRAWS and self._sampler.temperature:
                again = draft.fallback.fork(draft.fallback.due)
                again.fallback, again.tried = draft.fallback, draft.tried
                return again
            draft.log_probability += ODD
        if draft.checked > checked:
            draft.trail += (draft.fallback.place,)
            draft.fallback, draft.tried = None, ()
            if before and bigram[1].isalpha():  # the next word's first letter is open to change too
                before.checked, before.phrase, before.trail = (
                    draft.checked,
                    draft.phrase,
                    draft.trail,
                )
                draft.fallback, draft.tried = before, (token,)
        draft.finished = len(text) > reranker.start and bool(_END.search(text[-1:] + bigram))
        return draft

    def _reads_well(self, draft: Draft, reranker: Reranker) -> bool:
        """Check each word and mark that has been completed since the last time."""
        text, well = draft.place.reader.text, True
        for found in TOKEN.finditer(text, draft.checked, len(text) - len(unfinished(text))):
            newest = unit(found[0], self._words.nouns, self._people)
            well &= " ".join((*draft.phrase, newest)) in self._words.triples
            well = well and not reranker.objects(text[: found.start()], found[0])
            draft.checked, draft.phrase = found.end(), (draft.phrase[-1], newest)
        return well

    def _mask(self, draft: Draft) -> NDArray[np.bool_]:
        lexicon, reader = self._words.lexicon, draft.place.reader
        prefix = unfinished(reader.text)
        mask: NDArray[np.bool_] = lexicon.allowed(prefix)
        if self._own and prefix:
            mask = mask | self._own.allowed(prefix)
        if len(draft.due) == 1:
            mask = mask if draft.due.isalpha() else lexicon.allowed("")
            mask = mask & self._bigrams.starting(draft.due)
        return mask & self._bigrams.in_quotes if reader.quoted else mask

    def _nudge(self, logits: Array, draft: Draft, length: int, room: int, overdue: bool) -> None:
        """Lean towards the user's words and closing what is overlong, and away from failures."""
        reader = draft.place.reader
        if (excess := max(length - LONG, length + PRESSED - room)) > 0:
            logits += excess / 15 * self._bigrams.stops
        if overdue and reader.quoted:
            logits += 2.5 * self._bigrams.quotes
        if self._own and len(reader.word) >= 2:
            logits += self._own.allowed(unfinished(reader.text))
        if draft.fallback and draft.fallback.place is draft.place:
            for token in draft.tried:
                logits[token] -= TRIED
