import pytest

from benchmarks.soak import DISASTERS, FAULTS, soak


@pytest.mark.parametrize("webhook", [False, True], ids=["polling", "webhook"])
def test_a_small_soak_loses_repeats_and_crosses_nothing(tmp_path, webhook):
    result = soak(
        tmp_path, updates=30, chats=15, rate=10, every=6, hold=2, webhook=webhook, tales=False
    )
    assert not any(result[fault] for fault in FAULTS), result
    assert {*DISASTERS, "held sends"} <= set(result["injected"])
