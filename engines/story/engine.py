"""The story engine: sends each command to the plotted tales or to free writing."""

import re
from dataclasses import replace
from functools import partial

from checkpoints import store
from checkpoints.format import Checkpoint
from engines.protocol import LazyText, Reply, Request, UserError
from engines.runtime.batching import Decoding
from engines.runtime.engine import OnnxEngine
from engines.script import has_han
from engines.story.dream import Dreamer
from engines.story.plots.library import SceneLibrary
from engines.story.plots.request import TaleRequest, read
from engines.story.plots.teller import Teller
from engines.story.plots.wording import SceneDecoder
from engines.story.text import WORD, readable, tidy

LONGEST_OPENING = 20_000
# An opening that names nobody yet.
_FORMULA = re.compile(
    r"(once( upon a time)?|long ago)((?P<stop>\.+)|,?(?P<there> there( was( a)?)?)?)", re.I
)


class StoryEngine(OnnxEngine):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self.dreamer = Dreamer(self.runtime, self.vocabulary, checkpoint.tables)
        self.words = self.dreamer.words
        # A model of release 0.1.0 has no library. The mask lets its network word the starter's.
        self.library = SceneLibrary(checkpoint.tables.get("scenes") or _starter_scenes())
        decoder = partial(SceneDecoder, self.runtime, self.vocabulary)
        self._teller = Teller(self.library, decoder, self.is_word)

    def answer(self, request: Request) -> Decoding[Reply]:
        if len(request.text or request.prime) > LONGEST_OPENING:
            raise UserError("An opening can have up to {limit} characters.", limit=LONGEST_OPENING)
        if request.command in ("more", "end"):
            request = replace(request, text="") if request.in_plain_words else request
            if "tale" in request.state:
                return (yield from self._teller.go_on(request))
            return _remembering(request, (yield from self.dreamer.go_on(request)))
        typed = request.text.strip() or request.prime
        typed = "\n".join(filter(None, map(tidy, typed.splitlines())))
        if request.command == "dream":
            return _remembering(request, (yield from self.dreamer.begin(request, typed)))
        wanted = read(typed, self.is_word, request.in_plain_words)
        if request.command == "story" and self._is_operators(wanted.opening):
            return _remembering(request, (yield from self.dreamer.begin(request, typed)))
        notes: tuple[LazyText, ...] = ()
        if re.search(r"[^\W\d]", typed) and len(WORD.findall(readable(typed))) < 1 + has_han(typed):
            notes = (LazyText("I tell tales in English."),)
        if wanted.opening:
            wanted = yield from self._completed(wanted, request)
        elif request.in_plain_words and read(typed, self.is_word) != wanted:
            request = replace(request, text=f"about {typed}")  # so that "Another" reads it alike
        return (yield from self._teller.begin(request, wanted, notes))

    def is_word(self, word: str) -> bool:
        in_library = word in self.library.counts and word not in ("hans", "pip", "gretel")
        return in_library or word in self.words.counts

    def _is_operators(self, opening: str) -> bool:
        prose = self.dreamer.prose
        return bool(opening and prose and prose.is_nearer(opening, self.library.counts))

    def _completed(self, wanted: TaleRequest, request: Request) -> Decoding[TaleRequest]:
        """Bring an opening that stops in mid-sentence to a full stop."""
        opening = wanted.opening
        if formula := _FORMULA.fullmatch(opening):
            rest = " there was a little child."
            said = len(formula["there"] or "")
            whole = opening + (" There was a little child." if formula["stop"] else rest[said:])
            return read(whole, self.is_word)
        if re.search(r'[.!?]["\')]?$', opening):
            return wanted
        ending = yield from self.dreamer.finish(opening, request)
        return replace(read(opening + ending, self.is_word), opening=opening + ending)


def _remembering(request: Request, reply: Reply) -> Reply:
    """Keep what is known of the user's plotted tales through a spell of free writing."""
    kept = {key: request.state[key] for key in ("recent", "pronouns") if key in request.state}
    return replace(reply, state={**(reply.state or {}), **kept})


def _starter_scenes() -> dict[str, object]:
    starter = store.starter("story")
    return dict(starter.tables["scenes"])
