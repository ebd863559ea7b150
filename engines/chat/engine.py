"""Free chat. Safety has been seen to before a message gets here."""

import re
from dataclasses import replace
from typing import Any

from checkpoints.format import Checkpoint
from checkpoints.store import starter
from engines.chat import memory, stock
from engines.chat.bank import Bank
from engines.chat.chooser import CERTAIN, Choice, Chooser
from engines.chat.moods import SAD, mood_of
from engines.chat.tokenizer import language
from engines.chat.writer import Writer
from engines.protocol import LazyText, Reply, Request, TaughtPair, UserError
from engines.runtime.batching import Array, Decoding, Runtime
from engines.runtime.engine import OnnxEngine
from engines.runtime.vocabulary import Vocabulary
from engines.script import HAN, gist, has_han, is_traditional, traditional, wants_traditional
from engines.understanding import intents
from engines.understanding.encoder import analyse
from engines.understanding.matching import Matcher
from engines.understanding.safety import fixed_reply

LONGEST = 4096
RECENT = 6  # replies that are not said again
ADVICE = 0.6  # the chance from which a question is left to someone qualified
_YES = frozenset("yes y yeah yep yesplease ok sure 是 是的 对 对的 对啊 嗯 嗯嗯 好 да".split())


class ChatEngine(OnnxEngine):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self._own = writer = Writer(checkpoint, self.runtime, self.vocabulary)
        self.tokenizer = writer.tokenizer
        # A model that never learned the dialogues borrows the starter's writer.
        if not writer.phrasings:
            shipped = starter(checkpoint.engine)
            writer = Writer(shipped, Runtime(shipped), Vocabulary(**shipped.tables["vocabulary"]))
        self._chooser = Chooser(Bank(checkpoint.tables), writer)
        self._faq = Matcher(checkpoint.tables.get("faq", []))

    def begin(self, source: Array | None) -> Decoding[dict[str, Array]]:
        assert source is not None
        return self._own.encode(source)

    def answer(self, request: Request) -> Decoding[Reply]:
        message, state = request.text, dict(request.state)
        if len(message) > LONGEST:
            raise UserError("A message can have up to {limit} characters.", limit=LONGEST)
        offered = state.pop("offered", None)
        if offered and gist(message) in _YES and tuple(offered) not in request.withdrawn:
            request = replace(request, taught=TaughtPair(*offered))
        pair, intent = self._pair(request), intents.intent(message)
        if pair and (pair.same or not intent):
            return _taught(pair, message, state)
        if intent:
            return Reply("", intent=intent)
        named = memory.told(message)
        state["names"] = dict(list((state.get("names", {}) | named).items())[-memory.MOST :])
        choice = yield from self._choose(request, state["names"], named)
        state |= {"recent": [*state.get("recent", []), choice.text][-RECENT:], "mood": choice.mood}
        old_script = wants_traditional(request.settings, is_traditional(message))
        return Reply(
            traditional(choice.text) if old_script else choice.text,
            details={"kind": "bad" if choice.mood in SAD else choice.mood, "source": choice.source},
            state=state,
        )

    def _pair(self, request: Request) -> TaughtPair | None:
        """Return the taught or learned pair that a message asks for, or failing that is near."""
        if request.taught and request.taught.same:
            return request.taught
        learned = self._faq.nearest(request.text)
        if learned and (learned.question, learned.answer) in request.withdrawn:
            learned = None
        return learned if learned and learned.same else request.taught or learned

    def _choose(
        self, request: Request, names: memory.Names, named: memory.Names
    ) -> Decoding[Choice]:
        message, recent = request.text, request.state.get("recent", [])
        earlier = request.state.get("mood", "neutral")
        if not re.search(r"[^\W\d_]", message):
            tongue = language(recent[-1]) if recent else "zh" if request.language == "zh" else "en"
            options = stock.LISTENING if earlier in SAD else stock.WORDLESS
            return Choice(stock.fresh(options[tongue], recent, request.seed), earlier, "rule")
        tongue, analysis = language(message), analyse(message)
        mood, withdrawn = mood_of(analysis), {answer for _, answer in request.withdrawn}
        field = max(analysis.advice, key=lambda name: analysis.advice[name] * (name != "none"))
        if text := memory.answer(message, names):
            return Choice(text, "neutral", "rule")
        if analysis.advice[field] >= ADVICE:
            return Choice(fixed_reply(field, message), mood, "rule")
        if self._is_foreign(message):
            return Choice(stock.LANGUAGES, mood, "rule")
        if gist(message) in ("help", "menu", "commands", "帮助", "菜单") or (
            analysis.intent["help"] > intents.LEAST
            and self._chooser.listed(message, self._chooser.mood(message), "", withdrawn)[0]
            < CERTAIN
        ):
            return Choice(stock.HELP[tongue], "neutral", "rule")
        if named and mood not in SAD and (mood == "neutral" or memory.USER in named):
            return Choice(memory.greeting(named, tongue == "zh"), "neutral", "rule")
        choice = yield from self._chooser.choose(message, recent, earlier, withdrawn, request.seed)
        if choice and choice.text in recent[-2:]:
            choice = replace(choice, text=stock.AGAIN[tongue] + choice.text)
        if choice and choice.text not in recent[-2:]:
            return choice
        options = stock.LISTENING if mood in SAD or earlier in SAD else stock.ASKING_BACK
        return Choice(stock.fresh(options[tongue], recent, request.seed), mood, "rule")

    def _is_foreign(self, message: str) -> bool:
        others = len(re.findall(rf"[^\W\d_a-zA-Z{HAN}]", message))
        if has_han(message):
            return others > len(re.findall(f"[{HAN}]", message)) / 3
        words = [word for word in self.tokenizer.cut(message) if word[0].isalpha()]
        known = sum(len(word) for word in words if word in self.vocabulary.ids and len(word) > 2)
        letters = sum(len(word) for word in words if len(word) > 2) + others
        return known < letters / 4 and (others > 0 or len(words) > 2)


def _taught(pair: TaughtPair, message: str, state: dict[str, Any]) -> Reply:
    details = {"kind": "neutral", "source": "taught" if pair.same else "rule"}
    if pair.same:
        return Reply(pair.answer, details=details, state=state)
    return Reply(
        stock.DID_YOU_MEAN[language(message)].format(question=pair.question),
        details=details,
        state=state | {"offered": [pair.question, pair.answer]},
        offers=[[(LazyText("Yes"), f"/chat {pair.question}")]],
    )
