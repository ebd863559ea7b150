"""Puts a Chinese request into English, as far as a glossary can, and keeps the child's name."""

import re

from engines.script import HAN, simplified
from engines.story.plots.english import BEINGS, listed

_GLOSSARY = dict(pair.split(":") for pair in listed("chinese", "pairs"))
_SUBJECT = re.compile("|".join(sorted(_GLOSSARY, key=len, reverse=True)))
_KIN = {word: kind for kind in ("girl", "boy", "child") for word in listed("chinese", kind)}
_AFTER = r"(?=[讲说编写听的和跟与在是想要去当做怕很不今她他吧，,。！!\s]|$)"
_NAME = rf"((?![我你她他一这那的讲说编写和跟是])[{HAN}]{{2,3}}?{_AFTER}|[A-Za-z]{{2,20}})"
_NAMED = (
    re.compile(rf"(?:叫做?|主角是){_NAME}"),
    re.compile(rf"(?:{'|'.join(_KIN)})[，, ]?{_NAME}"),
    re.compile(rf"(?:给|为|关于|一个|^)(小[{HAN}]|([{HAN}])\2|[A-Z][a-z]{{1,19}}){_AFTER}"),
    re.compile(rf"[给为]{_NAME}(?=[讲说编写])"),
)


def translated(text: str) -> str:
    """Turn 给我女儿小美讲个恐龙的故事 into "a girl named 小美 and a dinosaur"."""
    folded = simplified(text)
    kind = next((kind for word, kind in _KIN.items() if word in folded), "")
    name = ""
    for found in filter(None, (pattern.search(folded) for pattern in _NAMED)):
        if not (
            _SUBJECT.search(found[1]) or re.search("|".join([*_KIN, "故事", "童话"]), found[1])
        ):
            # The name stays in the script that it was typed in.
            name = text[found.start(1) : found.end(1)] if len(text) == len(folded) else found[1]
            folded = folded.replace(found[1], " ")
            break
    subjects = list(dict.fromkeys(_GLOSSARY[word] for word in _SUBJECT.findall(folded)))
    subjects.sort(key=lambda subject: subject.partition(" ")[2] not in BEINGS)
    if name and not kind and subjects and "叫" in folded:
        subjects[0] += f" named {name}"
    elif name or (kind and not subjects):
        subjects.insert(0, f"a {kind or 'child'}" + f" named {name}" * bool(name))
    return " and ".join(subjects[:3])
