"""Learns from regular poems how each character is usually read, and what it pairs with."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from engines.poem.check import MetreCheck
from engines.poem.metre import word_starts
from engines.poem.rhymes import LEVEL, OBLIQUE, level_groups, readings, tones
from trainers.poem.corpus import Poem

RARE_WORD = 12
USUAL = 0.25  # a reading is usual if it has this share of a character's uses


def usual_readings(
    judged: Iterable[tuple[Poem, MetreCheck]], characters: Iterable[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the usual tones of each character in the table, and each group's usual rhymes."""
    heard: defaultdict[str, Counter[str]] = defaultdict(Counter)
    rhymed: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for poem, verdict in judged:
        if verdict.regular and verdict.group:
            for line, pattern in zip(poem.lines, verdict.patterns, strict=True):
                for character, tone in zip(line, pattern, strict=True):
                    heard[character][tone] += 1
            for line in poem.lines[1::2]:
                rhymed[line[-1]][verdict.group] += 1
    usual: dict[str, str] = {}
    groups: defaultdict[str, str] = defaultdict(str)
    for character in characters:
        if not readings(character):
            continue
        uses = heard[character][LEVEL] + heard[character][OBLIQUE]
        usual[character] = "".join(
            tone
            for tone in sorted(tones(character))
            if len(tones(character)) == 1 or heard[character][tone] >= USUAL * uses
        )
        for group in level_groups(character):
            if LEVEL in usual[character] and (
                rhymed[character][group] >= USUAL * rhymed[character].total()
            ):
                groups[group] += character
    return usual, dict(groups)


def words(poems: Iterable[Poem]) -> dict[str, int]:
    """Count the pairs of characters that stand where the rhythm of a line puts a word."""
    counts = Counter(
        line[n : n + 2] for poem in poems for line in poem.lines for n in word_starts(len(line))
    )
    return {word: count for word, count in counts.most_common() if count >= RARE_WORD}


def partners(poems: Iterable[Poem]) -> dict[str, str]:
    """For each character, find those set under it in middle couplets far oftener than by chance."""
    pairs: Counter[tuple[str, str]] = Counter()
    for poem in poems:
        if len(poem.lines) == 8:
            pairs.update(
                zip(poem.lines[2] + poem.lines[4], poem.lines[3] + poem.lines[5], strict=True)
            )
    pairs += Counter({(below, above): count for (above, below), count in pairs.items()})
    uses: Counter[str] = Counter()
    for (above, _), count in pairs.items():
        uses[above] += count
    found: defaultdict[str, str] = defaultdict(str)
    total = uses.total()
    for (above, below), count in pairs.items():
        if count >= 4 and count * total > 3 * uses[above] * uses[below]:
            found[above] += below
    return dict(found)
