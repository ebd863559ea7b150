"""What `evaluate chat` reports besides perplexity."""

from typing import Any

from engines.chat.tokenizer import language
from engines.protocol import Request
from engines.runtime.engine import OnnxEngine
from engines.script import gist
from trainers.chat.sources import Exchange


def measure(engine: OnnxEngine, items: list[Exchange]) -> dict[str, Any]:
    """Return, by language, the share of chit-chat questions that get the corpus's own answer."""
    asked = [item for item in items if item.origin in ("chitchat", "operator")]
    right: dict[str, list[bool]] = {"zh": [], "en": []}
    for start in range(0, len(asked), 8):
        some = asked[start : start + 8]
        futures = [engine.submit(Request("chat", item.message)) for item in some]
        for item, future in zip(some, futures, strict=True):
            right[language(item.replies[0])].append(
                gist(future.result().text) == gist(item.replies[0])
            )
    return {
        "chitchat_accuracy": {
            name: round(sum(found) / len(found), 4) for name, found in right.items() if found
        },
        "chitchat_questions": {name: len(found) for name, found in right.items()},
    }
