"""Lays out a poem before it is written: its tone pattern, its rhyme, and where given words go."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

from engines.poem.check import misfits
from engines.poem.metre import SCHEMES, Form, patterns, rhymes, word_starts
from engines.poem.rhymes import level_groups, neighbours, tones

RICH = 12  # a rhyme group needs this many usable characters, unless the user asks for it
_ODDS = {5: (5, 3, 1, 0.3), 7: (1, 1, 4, 4)}  # of each scheme, roughly as the Tang poets chose
_VARIANT = 0.08  # how often a line takes its less usual pattern
_FREE = frozenset("PZ")


@dataclass
class Plan:
    form: Form
    scheme: str
    given: dict[int, str]  # characters, by their place in the poem
    group: str | None
    pattern: str = ""  # the tone of every place
    placed: list[str] = field(default_factory=list)  # the word used for each topic, if any

    def rhymes_at(self, place: int) -> bool:
        line, column = divmod(place, self.form.width)
        return column == self.form.width - 1 and rhymes(self.scheme[line])


class Planner:
    def __init__(self, usual: Mapping[str, str], rhyming: Mapping[str, str]) -> None:
        self._usual = usual
        self._rhyming = rhyming
        self.rich = [group for group, found in rhyming.items() if len(found) >= RICH] or list(
            rhyming
        )

    def plans(
        self,
        form: Form,
        given: Mapping[int, str],
        rhyme: str | None,
        topics: Sequence[Sequence[str]],
        count: int,
        random: Random,
    ) -> list[Plan]:
        """Draw plans from those that suit the user's characters best and hold the most topics."""
        bare = [Plan(form, scheme, dict(given), rhyme) for scheme in SCHEMES]
        for plan in bare:
            plan.group = rhyme or self._group(plan)
        costs = [self._cost(plan) for plan in bare]
        odds = [
            odds * (cost == min(costs)) for odds, cost in zip(_ODDS[form.width], costs, strict=True)
        ]
        drawn = [
            self._laid_out(plan, topics, random) for plan in random.choices(bare, odds, k=count)
        ]
        most = max(sum(map(bool, plan.placed)) for plan in drawn)
        full = [plan for plan in drawn if sum(map(bool, plan.placed)) == most]
        return (full * count)[:count]

    def _usual_tones(self, character: str) -> frozenset[str]:
        return frozenset(self._usual.get(character) or tones(character))

    def _misfits(
        self, plan: Plan, line: int, pattern: str, heard: Callable[[str], frozenset[str]]
    ) -> int:
        places = range(line * plan.form.width, (line + 1) * plan.form.width)
        return len(
            misfits(
                tuple(heard(plan.given[n]) if n in plan.given else _FREE for n in places), pattern
            )
        )

    def _line_costs(self, plan: Plan, line: int) -> dict[str, float]:
        """Price each pattern that a line may take. A rare reading costs less than a wrong tone."""
        return {
            pattern: self._misfits(plan, line, pattern, tones)
            + self._misfits(plan, line, pattern, self._usual_tones) / 10
            for pattern in patterns(plan.scheme[line], plan.form.width)
        }

    def _cost(self, plan: Plan) -> float:
        lines = {place // plan.form.width for place in plan.given}
        # The lines still to be written must follow on from a given line's tones and its ending.
        off_rhyme = sum(
            not set(level_groups(character))
            & (neighbours(plan.group) if place < plan.form.width else {plan.group})
            if plan.group
            else 1
            for place, character in plan.given.items()
            if plan.rhymes_at(place)
        )
        return sum(min(self._line_costs(plan, line).values()) for line in lines) + off_rhyme

    def _group(self, plan: Plan) -> str | None:
        """Find the rhyme that the given characters set. The first line's counts for least."""
        ends = [character for place, character in plan.given.items() if plan.rhymes_at(place)]
        votes = [
            (
                sum(group in level_groups(end) for end in ends),
                end in self._rhyming[group],
                n > 0,
                group,
            )
            for n, end in enumerate(ends)
            for group in level_groups(end)
            if group in self._rhyming
        ]
        return max(votes)[-1] if votes else None

    def _laid_out(self, bare: Plan, topics: Sequence[Sequence[str]], random: Random) -> Plan:
        plan = Plan(bare.form, bare.scheme, dict(bare.given), bare.group)
        for words in topics:
            options = random.sample(words, len(words))
            plan.placed.append(
                next((word for word in options if self._place(plan, word, random)), "")
            )
        for line in range(plan.form.height):
            costs = self._line_costs(plan, line)
            best = [pattern for pattern, cost in costs.items() if cost == min(costs.values())]
            plan.pattern += best[-1] if random.random() < _VARIANT else best[0]
        return plan

    def _place(self, plan: Plan, word: str, random: Random) -> bool:
        """Put a word where the rhythm breaks and its tones fit, early in the poem if it can."""
        if word in "".join(plan.given.get(n, " ") for n in range(plan.form.size)):
            return True
        if not set(word).isdisjoint(plan.given.values()):
            return False
        width = plan.form.width
        starts = range(width) if len(word) == 1 else word_starts(width)
        slots = [
            (line, c) for line in range(plan.form.height) for c in starts if c + len(word) <= width
        ]
        busy = {place // width for place in plan.given}
        slots.sort(
            key=lambda slot: (
                random.random() * plan.form.height + slot[0] / 2 + 3 * (slot[0] in busy)
            )
        )
        for line, column in slots:
            wanted = dict(enumerate(word, line * width + column))
            if wanted.keys() & plan.given.keys():
                continue
            trial = Plan(plan.form, plan.scheme, plan.given | wanted, plan.group)
            if plan.rhymes_at(max(wanted)):
                groups = [plan.group] if plan.group else self.rich
                trial.group = next(
                    (g for g in groups if word[-1] in self._rhyming.get(g, "")), None
                )
                if not trial.group:
                    continue
            if min(self._line_costs(trial, line).values()) <= min(
                self._line_costs(plan, line).values()
            ):
                plan.given, plan.group = trial.given, trial.group
                return True
        return False
