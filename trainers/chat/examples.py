"""Turns an exchange into a training example, varied a little each time."""

import re
from functools import lru_cache
from random import Random

import numpy as np

from engines.chat.tokenizer import COPY, GROUPS, Tokenizer, Word, language
from engines.runtime.vocabulary import END, NONE, UNKNOWN
from engines.understanding.encoder import FOLLOW_UP
from trainers.chat.dialogues import Turn
from trainers.chat.sources import Exchange
from trainers.data.batches import Example

_UNNAMED = ((r"(?<=about )(the|your) \[]", "that"), (r"你?的?\[]的事", "这件事"))


class ExchangeEncoder:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._cut = lru_cache(1 << 18)(tokenizer.cut)
        self._marked = lru_cache(1 << 18)(tokenizer.marked)
        self._reply = lru_cache(1 << 18)(tokenizer.reply)
        self._last: dict[str, list[str]] = {}

    def __call__(self, item: Exchange, random: Random | None) -> Example:
        choose = random.choice if random else lambda options: options[0]
        text, topic, mood, act = choose(item.replies), (0, 0), "", ""
        voice, said = f"<{item.voice} {language(text)}>", text
        if item.turn:
            mood, (text, topic, act) = item.turn.mood, _steered(item.turn, random)
        message = self._marked(item.message, topic)
        context = self._cut(choose(item.context)) if item.context else []
        if random:
            context, message = self._varied(item, voice, context, message, random)
            self._last[voice] = self._cut(said)
        targets = np.array([*self._reply(text), END], np.int32)
        ids = np.zeros((len(targets), sum(GROUPS)), np.int32)
        ids[:, 0], ids[:, 1:] = np.roll(targets, 1), self._tokenizer.steering(voice, mood, act)
        source = self._tokenizer.source(context, message)
        if random and item.voice != "other":
            # Hidden words make the decoder lean on the message, and the encoder on its pieces.
            ids[[n for n in range(1, len(ids)) if random.random() < 0.1], 0] = NONE
            source[[n for n in range(len(source)) if random.random() < 0.15], 0] = UNKNOWN
        return Example(ids, targets, source)

    def _varied(
        self, item: Exchange, voice: str, context: list[str], message: list[Word], random: Random
    ) -> tuple[list[str], list[Word]]:
        if item.voice == "other":
            return context if random.random() < 0.4 else [], message
        if not context and random.random() < 0.25:
            context = self._last.get(voice, [])  # people change the subject
        kept = [
            (word, role)
            for word, role in message
            if role == "<topic>" or random.random() > (0.08 if word.isalnum() else 0.4)
        ]
        return context, kept or message


def _steered(turn: Turn, random: Random | None) -> tuple[str, tuple[int, int], str]:
    """Return the reply, where its topic is, and its act. In serving, either may be unclear."""
    reply, act, start = turn.reply, turn.act, turn.message.find(turn.topic)
    if random and act != FOLLOW_UP and random.random() < 0.1:
        act = ""
    if random and random.random() < 0.12:
        for pattern, instead in _UNNAMED:
            reply = re.sub(pattern, instead, reply)
    return reply, (start, start + len(turn.topic)) if COPY in reply else (0, 0), act
