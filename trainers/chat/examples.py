"""Turns an exchange into a training example, varied a little each time."""

from functools import lru_cache
from random import Random

import numpy as np

from engines.chat.tokenizer import GROUPS, Tokenizer, language
from engines.runtime.vocabulary import END, NONE, UNKNOWN
from trainers.chat.sources import Exchange
from trainers.data.batches import Example


class Encoder:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._cut = lru_cache(1 << 18)(tokenizer.cut)
        self._reply = lru_cache(1 << 18)(tokenizer.reply)
        self._last: dict[str, list[str]] = {}

    def __call__(self, item: Exchange, random: Random | None) -> Example:
        tokenizer, vocabulary = self._tokenizer, self._tokenizer.vocabulary
        choose = random.choice if random else lambda options: options[0]
        text = choose(item.replies)
        message = self._cut(item.message)
        context = self._cut(choose(item.context)) if item.context else []
        voice = f"<{item.voice} {language(text)}>"
        if random:
            context, message = self._varied(item, voice, context, message, random)
            self._last[voice] = self._cut(text)
        targets = np.array([*self._reply(text), END], np.int32)
        ids = np.zeros((len(targets), sum(GROUPS)), np.int32)
        ids[:, 0], ids[:, -1] = np.roll(targets, 1), vocabulary.hint(voice)
        source = tokenizer.source(context, message)
        if random and item.voice == "own":
            # Hidden words make the decoder lean on the message, and the encoder on its pieces.
            ids[[n for n in range(1, len(ids)) if random.random() < 0.25], 0] = NONE
            source[[n for n in range(len(source)) if random.random() < 0.1 and message], 0] = (
                UNKNOWN
            )
        return Example(ids, targets, source)

    def _varied(
        self, item: Exchange, voice: str, context: list[str], message: list[str], random: Random
    ) -> tuple[list[str], list[str]]:
        if random.random() < 0.06:
            return [], []  # teaches how likely a reply is with no message, for the ranking
        if item.voice == "other":
            return context if random.random() < 0.4 else [], message
        if not context and random.random() < 0.25:
            context = self._last.get(voice, [])  # people change the subject
        kept = [word for word in message if random.random() > (0.08 if word.isalnum() else 0.4)]
        return context, kept or message
