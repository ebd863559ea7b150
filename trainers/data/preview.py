"""Shows an operator how a file was read, and what training will not take from it."""

from collections.abc import Callable, Iterator

from trainers.data.split import Item

_WIDTH = 100  # characters of an item


def listed(heading: str, shown: list[str], count: int) -> list[str]:
    """Return a heading and a line for each item shown, of `count` in all."""
    lines = [" ".join(text.split()) for text in shown]
    lines = [line if len(line) <= _WIDTH else f"{line[:_WIDTH]}…" for line in lines]
    if count > len(lines):
        lines.append(f"and {count - len(lines):,} more")
    return [heading, *(f"  {line}" for line in lines)] if count else []


def changes(
    items: list[Item], kept: list[Item], key: Callable[[Item], str]
) -> Iterator[tuple[Item, Item | None]]:
    """Yield each item that a filter did not keep whole, with what is left of it."""
    originals, at = set(map(id, items)), 0
    for item in items:
        if at < len(kept) and kept[at] == item:
            at += 1
        elif at < len(kept) and id(kept[at]) not in originals and key(kept[at]) == key(item):
            yield item, kept[at]
            at += 1
        else:
            yield item, None
