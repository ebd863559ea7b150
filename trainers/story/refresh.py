"""`python -m trainers.story.refresh`: puts the scene files into the starter as they now are.

The mask serves whatever the library holds, so a mended line or a new keyword needs no training.
"""

from dataclasses import replace

from checkpoints import store
from checkpoints.format import pack
from trainers.story import library


def main() -> None:
    folder = store.STARTERS / "story"
    starter = store.starter("story")
    tables = {**starter.tables, "scenes": library.table(library.shipped())}
    for file, content in pack(replace(starter, tables=tables)).items():
        (folder / file).write_bytes(content)


if __name__ == "__main__":
    main()
