"""Free chat."""

import re
from collections.abc import Sequence
from random import Random

import numpy as np

from checkpoints.format import Checkpoint
from engines.chat import rules
from engines.chat.manners import is_unfit
from engines.chat.search import Candidate, search
from engines.chat.words import CONTEXT, MESSAGE, Tokenizer, language
from engines.engine import Engine
from engines.protocol import Refusal, Reply, Request
from engines.runtime import Array, Decoding, Step
from engines.sampler import Sampler
from engines.script import HAN, gist, has_han, is_traditional, traditional
from engines.vocabulary import END

LONGEST = 4096
RECENT = 6  # replies that are not said again
INFORMATION = 0.3  # how much of a reply's plain likelihood is held against it
DOUBT = -4.0  # below this log-probability, a reply is a guess
NEAR = 2.5  # a reply this far behind the best does not fit, even if the best was just said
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
_AGAIN = {"zh": "还是那句话：", "en": "As I said: "}


class ChatEngine(Engine):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self.tokenizer = Tokenizer(self.vocabulary, checkpoint.tables)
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
            raise Refusal("A message can have up to {limit} characters.", limit=LONGEST)
        lettered = bool(re.search(r"[^\W\d_]", message))
        tongue = (
            language(message)
            if lettered
            else language("".join(recent[-1:]) or request.language.replace("zh", "中"))
        )
        if rules.speaks_of_self_harm(message):
            text = rules.CARE[tongue]
        elif request.taught:
            return Reply(request.taught)
        elif errand := rules.errand(message):
            command, words = errand
            return Reply(
                "", handoff=(command, traditional(words) if is_traditional(message) else words)
            )
        elif not lettered:
            text = _fresh(_WORDLESS[tongue], recent, request.seed)
        elif self._is_foreign(message):
            return Reply(rules.LANGUAGES)
        else:
            text = yield from self._reply(message, tongue, recent, request.seed)
        setting = request.settings.get("script", "auto")
        old_script = is_traditional(message) if setting == "auto" else setting == "traditional"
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

    def _reply(self, message: str, tongue: str, recent: list[str], seed: int) -> Decoding[str]:
        tokenizer = self.tokenizer
        last = recent[-1] if recent and language(recent[-1]) == tongue else ""
        told = yield from self.begin(tokenizer.source(tokenizer.cut(last), tokenizer.cut(message)))
        voice = self.vocabulary.hint(f"<own {tongue}>")
        found = yield from search(told, self._untold, voice, self._masks[tongue])
        texts = {c: tokenizer.join(self.vocabulary.symbols[n] for n in c.tokens) for c in found}
        good = [
            c
            for c in found
            if c.likelihood > DOUBT and language(texts[c]) == tongue and not is_unfit(texts[c])
        ]
        if not good:
            return _fresh(_ASKING_BACK[tongue], recent, seed)
        best = max(good, key=_merit)
        fitting = [c for c in good if _merit(c) > _merit(best) - NEAR and texts[c] not in recent]
        if fitting := [c for c in fitting if gist(texts[c]) != gist(message)] or fitting:
            (chosen,) = Sampler(seed, temperature=0.15).draw(
                np.array([[_merit(c) for c in fitting]])
            )
            return texts[fitting[chosen]]
        again = _AGAIN[tongue] + texts[best]
        return (
            texts[best]
            if texts[best] not in recent[-2:]
            else again
            if again not in recent
            else _fresh(_WORDLESS[tongue][:1], recent, seed)
        )


def _merit(candidate: Candidate) -> float:
    """Mutual information: a reply that would follow any message counts for less."""
    return candidate.likelihood - INFORMATION * candidate.prior


def _fresh(options: Sequence[str], recent: list[str], seed: int) -> str:
    unsaid = [option for option in options if option not in recent]
    return (
        Random(seed).choice(unsaid)
        if unsaid
        else min(options, key=lambda o: -recent[::-1].index(o))
    )
