"""The endless, shuffled stream of training text, whose make-up changes as a run goes on."""

from collections.abc import Callable, Iterator
from random import Random

from trainers.data.split import Item
from trainers.recipe import Corpus, Recipe

OWN_SHARE = 0.5
OWN_PASSES = 16  # at most, spread over the run: more would learn a small corpus by heart
# A few pairs are there to be learned by heart, so they get more passes, up to these limits.
FEW_PASSES, FEW_CHARACTERS = 300, 100_000


def _cycle(items: list[Item], random: Random) -> Iterator[Item]:
    while True:
        yield from random.sample(items, len(items))


def mixture(
    recipe: Recipe[Item],
    corpus: Corpus[Item],
    fraction: Callable[[], float],
    pretraining: float,
    random: Random,
) -> Iterator[Item]:
    """Draw from each part of the corpus so that it gets its share of the characters.

    `fraction` tells how much of the run is over. Until `pretraining`, all text counts alike.
    """
    parts = (corpus.base.training, corpus.general, corpus.own.training)
    streams = [_cycle(part, random) for part in parts]
    natural = [float(len(part)) for part in parts]
    shares = (recipe.base_share, 1 - recipe.base_share, OWN_SHARE / (1 - OWN_SHARE))
    finish = [
        share * len(part) / max(1, sum(map(recipe.characters, part)))
        for share, part in zip(shares, parts, strict=True)
    ]
    own_size = max(1, sum(map(recipe.characters, parts[2])))
    most = max(OWN_PASSES, min(FEW_PASSES, FEW_CHARACTERS / own_size))
    passes = most * fraction()
    while True:
        *others, own = natural if fraction() < pretraining else finish
        (part,) = random.choices(range(3), [*others, own * (passes < 1 + most * fraction())])
        yield next(streams[part])
        passes += 1 / len(parts[2]) if part == 2 else 0
