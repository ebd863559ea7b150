"""`/story`, `/more` and `/end`."""

import re
from functools import partial
from random import Random

from checkpoints.format import Checkpoint
from engines.engine import Engine
from engines.fingerprints import Known
from engines.protocol import Note, Refusal, Reply, Request
from engines.runtime import Decoding
from engines.sampler import Sampler, temperature
from engines.story.hints import REACH
from engines.story.lexicon import SLURS, Bigrams, Lexicon
from engines.story.opening import Words
from engines.story.teller import Teller
from engines.story.text import WORD, readable, tidy, unreadable

LONGEST_OPENING = 20_000
LENGTHS = {"short": (280, 500), "medium": (620, 900), "long": (1400, 1800)}
ENDING = (300, 900)
TEMPERATURE = 0.65


class StoryEngine(Engine):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        tables = checkpoint.tables
        lexicon = Lexicon(tables["words"], Bigrams(self.vocabulary.tokens))
        triples, runs = Known(tables, "triples"), Known(tables, "runs")
        self.words = Words(lexicon, tables["words"], tables["nouns"], triples, runs)
        self._teller = partial(Teller, self.runtime, self.vocabulary, self.words)

    def answer(self, request: Request) -> Decoding[Reply]:
        if request.command == "story":
            opening, notes = self._opening(request)
            text = readable(opening)
            whole = self.words.whole_words(text)
            asked, cast, own = request.text, self.words.cast(whole), self._own_words(opening, whole)
        elif "text" not in request.state or request.state["ended"]:
            raise Refusal("There is no tale to go on with. Start one with /story.")
        else:
            opening, notes = "", ()
            text, asked, cast, own = (
                request.state[key] for key in ("text", "asked", "cast", "own")
            )
            if text.endswith('"'):
                text += "\n"  # or this message might begin with "said the fox"
        sampler = Sampler(request.seed, temperature(TEMPERATURE, request.settings), 24, 0.97)
        teller = self._teller(sampler, cast, [*own, *(f"{word}'s" for word in own)], request.effort)
        closing = request.command == "end"
        shortest, longest = ENDING if closing else LENGTHS[request.settings.get("length", "medium")]
        # A short opening counts towards the instalment; a long one does not crowd it out.
        used = min(len(opening), shortest // 3)
        told = yield from teller.tell(text, shortest - used, longest - used, closing)
        if not told:
            raise Refusal("I could not find a way to go on from there. Try again, or reword it.")
        state = {
            "text": (text + told)[-REACH:],
            "asked": asked,
            "cast": teller.cast,
            "own": own,
            "ended": closing,
        }
        if opening and not text.endswith(opening[-1]) and not opening[-1].isalpha():
            told = " " + told.lstrip()  # the opening ends in something that the model did not read
        told = WORD.sub(lambda word: own.get(word[0], word[0]), told)
        again = (Note("Another"), f"/story {asked}")
        onward = ((Note("Go on"), "/more"), (Note("End it"), "/end"), again)
        return Reply(
            (opening + told).strip(),
            notes=(Note("The end."),) if closing else notes,
            state=state,
            offers=[[again] if closing else onward],
        )

    def _opening(self, request: Request) -> tuple[str, tuple[Note, ...]]:
        typed = request.text.strip() or request.prime
        if len(typed) > LONGEST_OPENING:
            raise Refusal("An opening can have up to {limit} characters.", limit=LONGEST_OPENING)
        typed = "\n".join(filter(None, map(tidy, typed.splitlines())))
        foreign = unreadable(typed)[:40]
        if typed and not WORD.search(readable(typed)):
            raise Refusal(
                "I tell tales in English, so I cannot start from “{text}”. "
                "Try /story a clever fox.",
                text=typed[:40],
            )
        note = Note("I kept “{text}” but cannot read it, so the tale ignores it.", text=foreign)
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
