import pytest

from engines.protocol import Request, UserError

TEXTS = {
    "story": ["a fox", "The king", ""],
    "poem": ["月", "七律", "藏头 山水"],
    "chat": ["你好", "I love my dog", "好累"],
}


@pytest.mark.parametrize("effort", [1, 0.1])
def test_a_reply_does_not_depend_on_what_it_is_batched_with(starter, effort):
    requests = [
        (starter(name), Request(name, text, seed, effort=effort))
        for name, texts in TEXTS.items()
        for seed, text in enumerate(texts)
    ]
    alone = [engine.submit(request).result().text for engine, request in requests]
    together = [engine.submit(request) for engine, request in requests]
    assert [future.result().text for future in together] == alone and all(alone)


def test_a_failing_request_leaves_the_others_alone(starter):
    futures = [starter("poem").submit(Request("poem", text)) for text in ("月", "起 abc", "雪")]
    assert isinstance(futures[1].exception(), UserError)
    assert futures[0].result().text and futures[2].result().text
