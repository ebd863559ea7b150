"""The endless, shuffled stream of training text, whose make-up changes as a run goes on."""

from collections.abc import Callable, Iterator
from random import Random

from trainers.recipe import Corpus, Recipe
from trainers.split import Item

OWN_SHARE = 0.35
OWN_PASSES = 8  # at most, in one run: more would learn a small corpus by heart


def _cycle(items: list[Item], random: Random) -> Iterator[Item]:
    while True:
        yield from random.sample(items, len(items))


def mixture(
    recipe: Recipe[Item], corpus: Corpus[Item], finishing: Callable[[], bool], random: Random
) -> Iterator[Item]:
    """Draw from each part of the corpus so that it gets its share of the characters."""
    parts = (corpus.base.training, corpus.general, corpus.own.training)
    streams = [_cycle(part, random) for part in parts]
    natural = [float(len(part)) for part in parts]
    shares = (recipe.base_share, 1 - recipe.base_share, OWN_SHARE / (1 - OWN_SHARE))
    finish = [
        share * len(part) / max(1, sum(map(recipe.characters, part)))
        for share, part in zip(shares, parts, strict=True)
    ]
    own_left = OWN_PASSES * len(corpus.own.training)
    while True:
        (part,) = random.choices(range(3), finish if finishing() else natural)
        yield next(streams[part])
        own_left -= part == 2
        if not own_left and corpus.base.training:
            natural[2] = finish[2] = 0
