"""`python -m trainers.story.refresh`: puts the scene files into the starter as they now are.

The mask serves whatever the library holds, so a mended line or a new keyword needs no training.
"""

from dataclasses import replace

from checkpoints.format import pack, unpack
from checkpoints.store import STARTERS
from trainers.story import library


def main() -> None:
    folder = STARTERS / "story"
    starter = unpack(lambda file: (folder / file).read_bytes())
    tables = {**starter.tables, "scenes": library.table(library.shipped())}
    for file, content in pack(replace(starter, tables=tables)).items():
        (folder / file).write_bytes(content)


if __name__ == "__main__":
    main()
