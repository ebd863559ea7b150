"""Chooses the reply to small talk: the bank's if it is sure, and otherwise a written one."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from engines.chat.bank import Bank
from engines.chat.moods import GRAVE, SAD, mood_of, suits
from engines.chat.plain import QUESTION, plainest
from engines.chat.tokenizer import COPY, language
from engines.chat.topic import Topic
from engines.chat.writer import Writer
from engines.runtime.batching import Decoding
from engines.script import gist
from engines.understanding.encoder import FOLLOW_UP, Analysis, analyse, remembered

PROPOSALS = 3
DOUBT = -0.5  # a situation that the bank scores below this is not considered
SECOND_OPINION = -0.3  # from this score, a sad situation casts doubt on a message's good mood
CERTAIN = 0.45  # above this the bank has met the message before, in almost the same words
LIKENESS = 2.0  # the weight of the encoder's view, beside the bank's score
USUAL_LIKENESS = 0.65
NO_NEWS = 0.7  # what a remark gains if the message has no topic to write about
SURE = 0.15  # the sum of the two from which the bank's reply is sent
FOLLOWING = 0.7  # the chance from which a message is read as a follow-up
AS_LEARNED = 1.2  # the score at which an operator's question in a bank of release 0.1.0 is the same
MOURNING = 0.7  # the chance of a death or a diagnosis from which a reply speaks of one
CHEER = 0.99  # the chance of good news from which the model may congratulate
LEAST_ACT = 0.7  # below this share of the chances, the reply is in its mood's plainest words
# The encoder misreads negation more than anything, and "no heartbeat" must never be congratulated.
_NEGATED = re.compile(r"\b(no|not|never|nobody|nothing|none)\b|n['’]t\b|[不没沒未无]", re.I)
_ASKING = re.compile(
    r"^(what|how|why|who|where|which|(is|are|does|can) (it|there|you)|do you)\b|"
    r"[?？吗]$|多少|什么|怎么|哪[里儿个]",
    re.I,
)
_ADDRESSED = re.compile(r"\b(you|your|yours|yourself|u|ur)\b|[你您]", re.I)


@dataclass(frozen=True)
class Choice:
    text: str
    mood: str
    source: str


def _fitting(replies: list[str], examples: list[Analysis], mood: str, addressed: bool) -> list[str]:
    """Return those of a situation's replies that may answer a message in a mood."""
    moods = [mood_of(example) for example in examples]
    if (examples or mood in GRAVE) and mood not in moods:
        return []
    # The tone of a reply is often misread, so bad news goes only to a situation that is always sad.
    if mood in SAD and not set(moods).issubset(SAD):
        return []
    sympathy = mood in SAD and not addressed and not examples
    tones = {reply: mood_of(remembered(reply)) for reply in replies}
    return [r for r, tone in tones.items() if (tone in SAD if sympathy else suits(mood, tone))]


class Chooser:
    def __init__(self, bank: Bank, writer: Writer) -> None:
        self._bank, self._writer = bank, writer

    def mood(self, message: str) -> str:
        """Return a message's mood. If the bank knows it as bad news, that overrules the encoder."""
        mood, scores = mood_of(analyse(message)), self._bank.scores(message, "")
        nearest = int(scores.argmax())
        if mood in SAD or scores[nearest] < SECOND_OPINION or len(self._bank.replies[nearest]) == 1:
            return mood
        moods = [mood_of(remembered(text)) for text in self._bank.examples[nearest]]
        if moods and all(found in SAD for found in moods):
            return "neutral" if scores[nearest] < SURE else "bad"
        return mood

    def listed(
        self, message: str, mood: str, last: str, withdrawn: Collection[str]
    ) -> tuple[float, list[str]]:
        """Return how sure the bank is, and the replies of its best situation in the right mood."""
        bank, analysis = self._bank, analyse(message)
        scores, best = bank.scores(message, last), (-np.inf, list[str]())
        addressed = bool(_ADDRESSED.search(message))
        for n in np.argsort(-scores)[:PROPOSALS]:
            score, replies = float(scores[n]), bank.replies[n]
            if score < DOUBT or best[0] > CERTAIN + SURE:
                break
            if bank.is_operators[n]:
                if score >= AS_LEARNED and replies[0] not in withdrawn:
                    return score, replies
                continue
            # A situation with a single reply is a remark to the bot, such as praise. Its wordings
            # are too varied to compare with a few, and its mood is not that of any news.
            remark = len(replies) == 1
            examples = [] if remark else [remembered(text) for text in bank.examples[n]]
            if score < CERTAIN or (mood in SAD and not remark):
                replies = _fitting(replies, examples, mood, addressed)
                if not replies:
                    continue
            if examples:
                likeness = max(float(example.vector @ analysis.vector) for example in examples)
                score += LIKENESS * max(likeness - USUAL_LIKENESS, 0 if score >= CERTAIN else -1)
            elif remark:
                news = 0 if addressed else analysis.topic_chance
                score += NO_NEWS * (1 - news) * (0.6 if mood in SAD else 1)
            best = max(best, (score, replies))
        return best

    def choose(
        self,
        message: str,
        recent: Sequence[str],
        earlier_mood: str,
        withdrawn: Collection[str],
        seed: int,
    ) -> Decoding[Choice | None]:
        analysis, tongue = analyse(message), language(message)
        mood = self.mood(message)
        last = recent[-1] if recent and language(recent[-1]) == tongue else ""
        follows = bool(last) and analysis.act[FOLLOW_UP] > FOLLOWING
        sureness, replies = self.listed(message, mood, last, withdrawn)
        unsaid = [reply for reply in replies if reply not in recent]
        unsaid = [reply for reply in unsaid if gist(reply) != gist(message)] or unsaid
        if follows and earlier_mood in SAD and mood != "good":
            # "Since Tuesday" is still about the bad news, whatever the bank makes of it.
            mood = mood if mood in GRAVE else "bad"
            unsaid = [reply for reply in unsaid if suits(mood, mood_of(remembered(reply)))]
        if unsaid and sureness >= (CERTAIN if mood in GRAVE else SURE):
            return Choice(Random(seed).choice(unsaid), mood, "bank")
        if replies and sureness >= CERTAIN and not follows and mood not in SAD:
            return Choice(replies[0], mood, "bank")
        topic, writer = Topic.of(message, analysis), self._writer
        if follows:
            mood = earlier_mood if mood == "neutral" else mood
            act, phrasings = FOLLOW_UP, writer.phrasings.get(FOLLOW_UP + mood, [])
            # A follow-up's topic is seldom clear.
            phrasings = [text for text in phrasings if COPY not in text]
        elif mood == "good" and (analysis.mood["good"] < CHEER or _NEGATED.search(message)):
            mood, act, phrasings = "neutral", "", []
        elif mood in GRAVE and analysis.mood[mood] < MOURNING:
            mood, act, phrasings = "bad", "", []
        else:
            act = self._act(analysis, tongue, mood)
            phrasings = writer.phrasings.get(act, [])
        kind = QUESTION if mood == "neutral" and _ASKING.search(message) else mood
        tries = [(act, phrasings)] if kind != QUESTION or follows else []
        for steering, options in (*tries, plainest(tongue, kind, bool(topic.words))):
            text = yield from writer.write(topic, last * follows, (mood, steering), options, recent)
            if text:
                return Choice(text, mood, "written")
        return None

    def _act(self, analysis: Analysis, tongue: str, mood: str) -> str:
        """Return the way to open a reply in this mood, if the encoder is clear about one."""
        chances = {
            act: analysis.act.get(act, 0.0)
            for act, answered in self._writer.acts.items()
            if answered == mood and act != FOLLOW_UP and language(act) == tongue
        }
        best = max(chances, key=chances.__getitem__, default="")
        least = 0 if mood in GRAVE else LEAST_ACT * sum(chances.values())
        return best if best and chances[best] >= least else ""
