"""Writes many drafts of a poem side by side, and after each line goes on with the best.

Each draft is run twice, with its theme and without. The difference shows which characters the
theme calls for, and both the draw and the ranking lean that way.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from engines.poem import hints
from engines.poem.alphabet import Alphabet
from engines.poem.plan import Plan
from engines.runtime.batching import Array, Decoding, Runtime, Step
from engines.runtime.fingerprints import Known
from engines.runtime.sampler import Sampler, log_softmax
from engines.runtime.vocabulary import Vocabulary
from engines.script import simplified

GRIM = "死葬墳墓喪尸屍殺塚冢棺亡哭悼"  # only where the theme has one: not in a birthday poem
DRAFTS = 24
THINNING = 3  # after each line, one draft in so many is kept
GUIDANCE = 0.6
IMAGERY = 0.7  # added to the score of a character that goes with the topic
RARITY = 0.3  # the share of a character's plain frequency that is not held to its credit
CLICHE = 400  # uses in the corpus, past which a word is marked down
DOUBLET = 1.2  # the second half of 蕭蕭 is so likely that ranking would put one in every line
SURE, BROKEN = -0.5, 6.0  # after 芭 the model is sure of 蕉, and anything else breaks the word
PAIRED = 0.9  # for each place at which a middle couplet pairs its characters


@dataclass(frozen=True)
class Model:
    runtime: Runtime
    vocabulary: Vocabulary
    alphabet: Alphabet
    rich: list[str]  # the rhyme groups that a draft may pick for itself
    tables: Mapping[str, Any]


@dataclass(frozen=True)
class Theme:
    title: str
    imagery: str


@dataclass(frozen=True)
class WrittenPoem:
    lines: list[str]
    group: str
    plan: Plan


class Writer:
    def __init__(self, model: Model, plans: list[Plan], theme: Theme, sampler: Sampler) -> None:
        self._model, self._plans, self._sampler = model, plans, sampler
        self._form = plans[0].form
        alphabet = model.alphabet
        self._corpus = Known(model.tables, "lines")
        self._themed = bool(theme.title)
        self._bias = (
            IMAGERY * alphabet.mask(theme.imagery) - RARITY * alphabet.log_frequency
        ).astype(np.float32)
        self._any_rhyme = np.any([alphabet.rhyming[group] for group in model.rich], axis=0)
        self._frames = np.array([self._frame(plan, theme) for plan in plans])
        self._tokens = np.zeros(self._frames.shape[:2], np.int32)
        self._unused = np.array(
            [~np.isin(alphabet.kin, list(map(alphabet.kin_of, p.given.values()))) for p in plans]
        )
        if set(GRIM).isdisjoint(theme.title + theme.imagery):
            self._unused &= ~alphabet.mask(GRIM)
        self._groups = [plan.group for plan in plans]
        self._texts = [""] * len(plans)
        self._scores = np.zeros(len(plans))

    def _frame(self, plan: Plan, theme: Theme) -> Array:
        vocabulary, alphabet, width = self._model.vocabulary, self._model.alphabet, plan.form.width

        def spelled(text: str) -> str:
            return "".join(
                vocabulary.symbols[n]
                for n in map(alphabet.token, text)
                if len(vocabulary.symbols[n]) == 1
            )

        given = tuple(sorted((n + n // width, spelled(c)) for n, c in plan.given.items()))
        steering = hints.PoemSteering(
            "tang", True, spelled(theme.title), spelled("".join(plan.placed)), given
        )
        return hints.frame(vocabulary, plan.form, steering)

    def write(self) -> Decoding[WrittenPoem | None]:
        """Return the best draft, or None if every one came to a dead end."""
        form, count = self._form, len(self._plans)
        copies = 2 if self._themed else 1
        state = self._model.runtime.blank(copies * count)
        for step in range(hints.steps(form) - 2):
            line, column = divmod(step, form.width + 1)
            logits, state = yield Step({"ids": self._rows(step, copies), "state": state})
            if column == form.width:
                self._tokens[:, step] = self._model.vocabulary.token("，。"[line % 2])
                continue
            self._choose(logits, step, line * form.width + column)
            if column == form.width - 1:
                self._scores += [self._merit(n, line) for n in range(count)]
                if not np.isfinite(self._scores).any():
                    return None
                order = self._keep_best()
                state = state[np.concatenate([order + copy * count for copy in range(copies)])]
        lines = [self._texts[0][n : n + form.width] for n in range(0, form.size, form.width)]
        return WrittenPoem(lines, self._groups[0] or "", self._plans[0])

    def _rows(self, step: int, copies: int) -> Array:
        rows = self._frames[:, step]
        hints.look_back(rows, self._tokens, step, self._form.width)
        rows[:, hints.RHYME] = [hints.rhyme_hint(self._model.vocabulary, g) for g in self._groups]
        rows = np.tile(rows, (copies, 1))
        rows[len(self._plans) :, hints.THEMED] = 0
        return rows

    def _choose(self, logits: Array, step: int, place: int) -> None:
        alphabet, plans = self._model.alphabet, self._plans
        tokens = np.array(
            [alphabet.token(plan.given[place]) if place in plan.given else 0 for plan in plans]
        )
        free = np.flatnonzero(tokens == 0)
        if len(free):
            plain = log_softmax(logits[free])
            scores = plain + self._bias
            if self._themed:
                scores += GUIDANCE * (plain - log_softmax(logits[free + len(plans)]))
            masks = np.array([self._mask(n, step, place) for n in free.tolist()])
            stuck = ~masks.any(axis=1)
            tokens[free] = self._sampler.draw(scores, masks)
            drawn, best = (np.arange(len(free)), tokens[free]), plain.max(axis=1)
            gains = scores[drawn] - BROKEN * ((best > SURE) & (plain[drawn] < best - 3))
            # The rare second half of 惆悵 or 蟋蟀 comes free, and is no sign of freshness.
            gains -= self._bias[tokens[free]] * np.exp(plain[drawn])
            # Measured against the others' draws, so that a given character is no gain or loss.
            self._scores[free] += np.where(stuck, -np.inf, gains - gains.mean())
        self._tokens[:, step] = tokens
        self._unused &= alphabet.kin != alphabet.kin[tokens][:, None]
        for n, (plan, token) in enumerate(zip(plans, tokens, strict=True)):
            self._texts[n] += plan.given.get(place) or alphabet.characters[token]
            if not self._groups[n] and plan.rhymes_at(place):
                self._groups[n] = next(
                    (g for g in self._model.rich if alphabet.rhyming[g][token]), None
                )

    def _mask(self, n: int, step: int, place: int) -> Array:
        alphabet, plan, group = self._model.alphabet, self._plans[n], self._groups[n]
        sounds = alphabet.toned[plan.pattern[place]]
        if plan.rhymes_at(place):
            sounds = alphabet.rhyming[group] if group else self._any_rhyme
        mask: Array = sounds & self._unused[n]
        last, text = self._tokens[n, step - 1], self._texts[n]
        if place % plan.form.width and alphabet.doubling[last] and text.count(text[-1]) == 1:
            later = (c for at, c in plan.given.items() if at > place)
            mask[last] = sounds[last] and text[-1] not in later
        return mask

    def _merit(self, n: int, line: int) -> float:
        """Judge a draft's newest line for what the model's own score misses."""
        form, tables, text = self._form, self._model.tables, self._texts[n]
        newest = text[-form.width :]
        users = all(
            place in self._plans[n].given for place in range(len(text) - form.width, len(text))
        )
        if not users and simplified(newest) in self._corpus:
            return -np.inf
        words = (newest[at : at + 2] for at in range(form.width - 1))
        uses = [tables["words"].get(word, 0) for word in words if word not in self._plans[n].placed]
        merit: float = -2 * sum(np.log(count / CLICHE) for count in uses if count > CLICHE)
        merit -= DOUBLET * sum(map(str.__eq__, newest, newest[1:]))
        if form.height == 8 and line in (3, 5):
            pairs = zip(text[-2 * form.width :], newest, strict=False)
            merit += PAIRED * sum(
                below in tables["partners"].get(above, "") for above, below in pairs
            )
        return float(merit)

    def _keep_best(self) -> Array:
        """Replace the drafts by copies of the best different ones, the very best first."""
        ranked = [
            n for n in np.argsort(-self._scores, kind="stable") if np.isfinite(self._scores[n])
        ]
        best = list({self._texts[n]: n for n in ranked}.values())[: len(self._plans) // THINNING]
        order = np.resize(best, len(self._plans))
        self._frames, self._tokens = self._frames[order], self._tokens[order]
        self._unused, self._scores = self._unused[order], self._scores[order]
        self._plans = [self._plans[n] for n in order]
        self._groups = [self._groups[n] for n in order]
        self._texts = [self._texts[n] for n in order]
        return order
