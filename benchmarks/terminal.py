"""Times whole CLI commands, on usual and on large inputs."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.quality import lines
from tests.support.processes import environment
from trainers.chat.sources import smalltalk


def timed(home, *arguments):
    started = time.monotonic()
    command = [sys.executable, "-m", "bot", *map(str, arguments)]
    child = subprocess.Popen(command, env=environment(home), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    shown = " ".join(Path(str(part)).name for part in arguments)
    print(
        json.dumps(
            {
                "command": shown,
                "seconds": round(time.monotonic() - started, 2),
                "megabytes": usage.ru_maxrss // 1024,
            },
            ensure_ascii=False,
        ),
        flush=True,
    )


def samples():
    """Return a page of each kind of corpus, to be repeated."""
    openings = [line.split("\t")[0] for line in lines("openings.tsv")]
    return {
        "story": "".join(
            " ".join(openings[n : n + 5]) + "\n\n" for n in range(0, len(openings), 5)
        ),
        "poem": "登鹳雀楼\n白日依山尽，黄河入海流。\n欲穷千里目，更上一层楼。\n\n",
        "chat": "".join(f"{item.message}|{item.replies[0]}\n" for item in smalltalk()),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        timed(home, "--help")
        for engine, text in (("story", "a fox"), ("poem", "月"), ("chat", "你好")):
            timed(home, "generate", engine, text)
        timed(home, "generate", "poem", "--count", 100)
        for engine, text in samples().items():
            for megabytes in (20, 200):
                with (file := Path(home, f"{megabytes}MB.txt")).open("w") as corpus:
                    corpus.writelines([text] * round(megabytes * 1e6 / len(text.encode())))
                timed(home, "corpora", "add", engine, file)
