"""`/check`: a user's poem, with each character's tone, the rhyme group and every fault."""

import unicodedata

from engines.poem.check import Fault, check
from engines.poem.metre import FORMS, form_of
from engines.poem.request import LONGEST, han_runs
from engines.poem.rhymes import LEVEL, OBLIQUE, readings, standard, tones
from engines.protocol import LazyText, Reply, UserError
from engines.script import is_traditional, simplified, traditional

_MARKS = {frozenset(LEVEL): "平", frozenset(OBLIQUE): "仄", frozenset((LEVEL, OBLIQUE)): "中"}
_FAULTS = {
    "出律": LazyText("the tone breaks the line's pattern"),
    "失对": LazyText("its tones do not oppose those of the other line of its couplet"),
    "失粘": LazyText("its tones do not follow on from the couplet before"),
    "孤平": LazyText("a lone level tone"),
    "三平尾": LazyText("it ends in three level tones"),
    "三仄尾": LazyText("it ends in three oblique tones, which is allowed but best avoided"),
    "拗而未救": LazyText("an irregular tone that the next line does not make up for"),
    "出韵": LazyText("it is not in the poem's level rhyme"),
    "重韵": LazyText("this rhyme is used twice"),
}


def _lines(text: str) -> list[str]:
    """Find the poem in a text, past a title and an author, and even with no punctuation."""
    runs = han_runs(unicodedata.normalize("NFKC", text))
    for lines in (runs[skipped:] for skipped in range(4)):
        if form_of(lines):
            return lines
    joined = "".join(runs)
    for form in FORMS:
        if form.size == len(joined) and all(len(run) % form.width == 0 for run in runs):
            return [joined[n : n + form.width] for n in range(0, form.size, form.width)]
    if not runs:
        raise UserError("Put a poem after /check: four or eight lines of five or seven characters.")
    raise UserError(
        "I can check four or eight lines of five or seven characters. These lines have {lengths}.",
        lengths=", ".join(str(len(run)) for run in runs[:20]),
    )


def _explained(fault: Fault, lines: list[str], old_script: bool) -> LazyText:
    return LazyText(
        "Line {line}, {characters}: {name}, {reason}.",
        line=fault.line + 1,
        characters="".join(lines[fault.line][place] for place in fault.places),
        name=traditional(fault.name) if old_script else fault.name,
        reason=_FAULTS[fault.name],
    )


def report(text: str) -> Reply:
    if len(text) > LONGEST:
        raise UserError("A poem to check can have up to {limit} characters.", limit=LONGEST)
    lines = _lines(text)
    form, old_script = form_of(lines), is_traditional("".join(lines))
    assert form
    script = traditional if old_script else simplified
    verdict = check([standard(line) for line in lines], merged=not old_script)
    unknown = {c: "？" for line in lines for c in line if not readings(c, not old_script)}
    marked = [
        line + "\n" + "".join(unknown.get(c) or _MARKS[tones(c, not old_script)] for c in line)
        for line in lines
    ]
    notes = [_explained(fault, lines, old_script) for fault in verdict.faults]
    if verdict.regular:
        notes.insert(0, LazyText("The tones and rhymes are regular."))
    if unknown:
        notes.append(LazyText("My rhyme table lacks {characters}.", characters="".join(unknown)))
    notes.append(LazyText("平 is a level tone, 仄 an oblique one, and 中 can be either."))
    rhyme = verdict.group or ""
    return Reply(
        "\n".join(marked),
        title=" · ".join(
            filter(None, (script(form.name), rhyme if old_script else simplified(rhyme)))
        ),
        notes=tuple(notes),
        details={
            "regular": verdict.regular,
            "rhyme": rhyme,
            "faults": [f.name for f in verdict.faults],
        },
    )
