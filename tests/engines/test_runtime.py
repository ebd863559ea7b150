import pytest

from engines.protocol import Refusal, Request


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("story", ["a fox", "The king", ""]),
        ("poem", ["月", "七律", "藏头 山水"]),
        ("chat", ["你好", "I love my dog", "好累"]),
    ],
)
def test_a_reply_does_not_depend_on_what_it_is_batched_with(starter, name, texts):
    engine, requests = starter(name), [Request(name, text, seed) for seed, text in enumerate(texts)]
    alone = [engine.submit(request).result().text for request in requests]
    together = [engine.submit(request) for request in requests]
    assert [future.result().text for future in together] == alone


def test_a_failing_request_leaves_the_others_alone(starter):
    futures = [starter("poem").submit(Request("poem", text)) for text in ("月", "起 abc", "雪")]
    assert isinstance(futures[1].exception(), Refusal)
    assert futures[0].result().text and futures[2].result().text
