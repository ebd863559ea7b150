"""The words of a message that a reply takes up."""

import re
from dataclasses import dataclass
from typing import Self

from engines.chat.tokenizer import COPY
from engines.script import HAN, has_han
from engines.understanding.encoder import Analysis
from engines.understanding.pieces import normalised

LEAST = 0.3  # the chance below which the encoder's choice of words is not trusted
_LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789"
# Only plain words are said back, so that nobody can have the bot post a link or a mention.
_PLAIN = re.compile(rf"[{HAN}a-z\d]+(?:[ '-][{HAN}a-z\d]+){{0,2}}")
_LEADING = re.compile(r"^(?:(?:my|our|the|an?|his|her|their) |我们?家?的?|的)")
_CLAUSE = re.compile(
    r"\b(i|me|my|you|your|it|he|she|they|we|the|is|in|has|had)\b|[我你他她它被把给了]"
)


@dataclass(frozen=True)
class Topic:
    message: str  # normalised
    at: tuple[int, int] = (0, 0)
    words: str = ""  # in the user's own capitals

    @classmethod
    def of(cls, text: str, analysis: Analysis) -> Self:
        message, (start, end) = normalised(text), analysis.topic
        # A word piece can end inside an English word, or reach over a Chinese particle.
        start = len(message[: start + message.startswith(" ", start)].rstrip(_LETTERS))
        end = len(message) - len(message[end:].lstrip(_LETTERS))
        start = end - len(_LEADING.sub("", message[start:end]))
        words = re.sub(r"(?:'s|[了的都也]|\W)+$", "", message[start:end])
        if analysis.topic_chance < LEAST or not _PLAIN.fullmatch(words) or _CLAUSE.search(words):
            return cls(message)
        if len(words) == 1 and not re.search("[我的只条个]$", message[:start]):
            return cls(message)  # a lone character is a noun only after such words: not 累 or 冷
        typed = re.search(re.escape(words), text, re.I)
        own = typed and (typed.start() > 0 or has_han(text)) and not text.isupper()
        return cls(message, (start, start + len(words)), typed[0] if typed and own else words)

    def filled(self, reply: str) -> str:
        """Put the words in a reply, with the article that the message calls for."""
        before = self.message[: self.at[0]]
        if re.search(r"\b(my|our) $", before):
            reply = re.sub(r"\b([Tt])he \[]", lambda m: "Yy"[m[1] == "t"] + "our []", reply)
        elif self.words[:1].isupper() and not re.search(r"\b(the|an?|my|our) (\w+ )?$", before):
            reply = re.sub(r"\b(?:[Tt]he|[Yy]our) \[]", COPY, reply)
        elif before.endswith("我") and len(self.words) == 1:  # 我弟 is 你弟, and never 弟 alone
            reply = re.sub(r"(?<![你的])\[]", f"你{COPY}", reply)
        text = reply.replace(COPY, self.words)
        return text if has_han(text) else text[:1].upper() + text[1:]
