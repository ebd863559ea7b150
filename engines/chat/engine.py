"""Free chat."""

import re
from collections.abc import Sequence
from random import Random

import numpy as np

from checkpoints.format import Checkpoint
from engines.chat.bank import Bank
from engines.chat.reply_filter import is_unfit
from engines.chat.search import Candidate, Decoder
from engines.chat.tokenizer import CONTEXT, MESSAGE, Tokenizer, language
from engines.protocol import Reply, Request, UserError
from engines.runtime.batching import Array, Decoding, Step
from engines.runtime.engine import OnnxEngine
from engines.runtime.sampler import Sampler
from engines.runtime.vocabulary import END
from engines.script import HAN, gist, has_han, is_traditional, traditional, wants_traditional
from engines.understanding import intents

LONGEST = 4096
RECENT = 6  # replies that are not said again
PROPOSALS, CONTENDING = 4, 0.5  # situations taken from the bank, if within this of the best
UNLISTED = -0.35  # the bank's score for a reply that only the seq2seq model has
TRUST = 0.03  # the weight of the seq2seq model's score, beside the bank's
INFORMATION = 0.5  # how much of a reply's plain likelihood is held against it
IMPLAUSIBLE = -12.0  # the least log-probability that a reply is given
DOUBT = -0.5  # a reply that the bank scores below this is a guess
NEAR = 0.25  # a reply this far behind the best does not fit, even if the best was just said
HURRIED = 0.25  # at less effort than this, the seq2seq model runs only if the bank has no reply
_ASKING_BACK = {
    "zh": (
        "这个我没太听懂，能换个说法吗？",
        "我只是个小机器人，这句没明白。再多说一点好吗？",
        "这把我难住了。跟我聊聊你今天过得怎么样吧？",
    ),
    "en": (
        "I didn't quite follow that. Could you put it another way?",
        "I'm only a small bot, and that one is beyond me. Can you tell me a bit more?",
        "You've stumped me there. How has your day been?",
    ),
}
_WORDLESS = {
    "zh": ("收到！想聊点什么吗？", "我只看得懂文字，跟我说说吧？", "我在呢，说句话吧。"),
    "en": (
        "Got it! What's on your mind?",
        "I can only read words. Care to send me a few?",
        "I'm here. Say something!",
    ),
}
LANGUAGES = (
    "I only know Chinese and English. 我只会中文和英文。Я знаю только китайский и английский."
)
_HELP = {"zh": "发送 /help 就能看到我会做什么。", "en": "Send /help to see what I can do."}
_AGAIN = {"zh": "还是那句话：", "en": "As I said: "}


class ChatEngine(OnnxEngine):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self.tokenizer = Tokenizer(self.vocabulary, checkpoint.tables)
        self._bank = Bank(checkpoint.tables)
        tokens = self.vocabulary.tokens
        chinese = np.array([has_han(token) or token == "、" for token in tokens])
        self._masks = {"zh": np.ones(len(tokens), bool), "en": ~chinese}
        for mask in self._masks.values():
            mask[:END] = False
        self._untold = self.runtime.submit(self.begin(self.tokenizer.source([], []))).result()

    def begin(self, source: Array | None) -> Decoding[dict[str, Array]]:
        assert source is not None
        state, rows = self.runtime.blank(1, "encode"), []
        for row in source:
            memory, state = yield Step({"ids": row[None], "state": state}, "encode")
            rows.append(memory)
        room = CONTEXT + MESSAGE
        return {
            "memory": np.pad(np.concatenate(rows), ((0, room - len(rows)), (0, 0)))[None],
            "present": (np.arange(room) < len(rows)).astype(np.float32)[None],
            "state": self.runtime.blank(1),
        }

    def answer(self, request: Request) -> Decoding[Reply]:
        message, recent = request.text, request.state.get("recent", [])
        if len(message) > LONGEST:
            raise UserError("A message can have up to {limit} characters.", limit=LONGEST)
        lettered = bool(re.search(r"[^\W\d_]", message))
        if lettered or recent:
            tongue = language(message if lettered else recent[-1])
        else:
            tongue = "zh" if request.language == "zh" else "en"
        if request.taught:
            return Reply(request.taught.answer)
        if wish := intents.parse(message):
            return Reply("", intent=wish.intent)
        if gist(message) in ("help", "menu", "commands", "帮助", "菜单"):
            text = _HELP[tongue]
        elif not lettered:
            text = _fresh(_WORDLESS[tongue], recent, request.seed)
        elif self._is_foreign(message):
            return Reply(LANGUAGES)
        else:
            text = yield from self._reply(message, recent, request)
        old_script = wants_traditional(request.settings, is_traditional(message))
        return Reply(
            traditional(text) if old_script else text, state={"recent": [*recent, text][-RECENT:]}
        )

    def _is_foreign(self, message: str) -> bool:
        others = len(re.findall(rf"[^\W\d_a-zA-Z{HAN}]", message))
        if has_han(message):
            return others > len(re.findall(f"[{HAN}]", message)) / 3
        words = [word for word in self.tokenizer.cut(message) if word[0].isalpha()]
        known = sum(len(word) for word in words if word in self.vocabulary.ids and len(word) > 2)
        letters = sum(len(word) for word in words if len(word) > 2) + others
        return known < letters / 4 and (others > 0 or len(words) > 2)

    def _candidates(self, message: str, last: str, effort: float) -> Decoding[dict[str, float]]:
        """Return replies that the bank proposes and that the model writes, each with its merit."""
        tokenizer, bank, tongue = self.tokenizer, self._bank, language(message)
        fits = bank.scores(message, last)
        least = max(DOUBT, fits.max() - CONTENDING)
        proposed = [n for n in np.argsort(-fits)[:PROPOSALS] if fits[n] > least]
        listed = {text: float(fits[n]) for n in proposed for text in bank.replies[n]}
        if listed and effort < HURRIED:
            return listed
        told = yield from self.begin(tokenizer.source(tokenizer.cut(last), tokenizer.cut(message)))
        decoder = Decoder(told, self._untold, self.vocabulary.hint(f"<own {tongue}>"))
        scored = yield from decoder.score([tokenizer.reply(text) for text in listed])
        found = dict(zip(listed, scored, strict=True))
        if fits.max() < UNLISTED + CONTENDING:
            for written in (yield from decoder.write(self._masks[tongue])):
                text = tokenizer.join(self.vocabulary.symbols[n] for n in written.tokens)
                # What it writes when it is lost is a few words, or one word over and over.
                sound = len(set(written.tokens)) >= max(4, 0.8 * len(written.tokens))
                new = gist(text) not in bank.gists and gist(message) not in gist(text)
                if sound and new and language(text) == tongue and not is_unfit(text):
                    found[text] = written
        return {
            text: TRUST * _information(c) + listed.get(text, UNLISTED) for text, c in found.items()
        }

    def _reply(self, message: str, recent: list[str], request: Request) -> Decoding[str]:
        tongue = language(message)
        last = recent[-1] if recent and language(recent[-1]) == tongue else ""
        merits = yield from self._candidates(message, last, request.effort)
        if not merits:
            return _fresh(_ASKING_BACK[tongue], recent, request.seed)
        best = max(merits, key=merits.__getitem__)
        unsaid = [t for t in merits if merits[t] > merits[best] - NEAR and t not in recent]
        if fitting := [text for text in unsaid if gist(text) != gist(message)] or unsaid:
            (chosen,) = Sampler(request.seed, temperature=0.01).draw(
                np.array([[merits[t] for t in fitting]])
            )
            return str(fitting[chosen])
        if best not in recent[-2:]:
            return best
        again = _AGAIN[tongue] + best
        return again if again not in recent else _WORDLESS[tongue][0]


def _information(candidate: Candidate) -> float:
    """Mutual information: a reply that would follow any message counts for less."""
    return max(IMPLAUSIBLE, candidate.likelihood) - INFORMATION * max(IMPLAUSIBLE, candidate.prior)


def _fresh(options: Sequence[str], recent: list[str], seed: int) -> str:
    unsaid = [option for option in options if option not in recent]
    return (
        Random(seed).choice(unsaid)
        if unsaid
        else min(options, key=lambda o: -recent[::-1].index(o))
    )
