import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engines.runtime.fingerprints import Known, fingerprints
from engines.runtime.sampler import Sampler

ODDS = np.array([0.1, 0.5, 0.15, 0.25])


def shares(**options):
    drawn = Sampler(1, **options).draw(np.tile(np.log(ODDS), (20_000, 1)))
    return np.bincount(drawn, minlength=4) / len(drawn)


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({"temperature": 1}, ODDS),
        ({"temperature": 0.5}, ODDS**2),
        ({"temperature": 0}, [0, 1, 0, 0]),
        ({"temperature": 1, "top_k": 3}, [0, 0.5, 0.15, 0.25]),
        ({"temperature": 1, "top_p": 0.7}, [0, 0.5, 0, 0.2]),
    ],
)
def test_draws_follow_the_distribution(options, weights):
    assert shares(**options) == pytest.approx(np.array(weights) / sum(weights), abs=0.012)


@given(
    st.integers(0, 999), st.sampled_from([0, 0.01, 1, 1000]), st.integers(0, 60), st.floats(0.01, 1)
)
def test_a_mask_always_holds_and_a_seed_repeats(seed, temperature, top_k, top_p):
    random = np.random.default_rng(seed)
    logits, mask = random.normal(0, 20, (8, 50)), random.random((8, 50)) < 0.1
    mask[:, seed % 50] = True
    first, second = (Sampler(seed, temperature, top_k, top_p).draw(logits, mask) for _ in "ab")
    assert mask[range(8), first].all() and (first == second).all()


def test_fingerprints_miss_nothing_and_seldom_see_what_is_not_there():
    old, added = set(map(str, range(5000))), {f"a{n}" for n in range(50_000)}
    known = Known({"t": fingerprints(old), "t_added": fingerprints(added)}, "t")
    assert all(text in known for text in old | added)
    assert sum(f"x{n}" in known for n in range(5000)) < 60
