"""Reads what follows `/poem`: a form, a rhyme, and topics, an opening or an acrostic."""

import re
import unicodedata
from dataclasses import dataclass
from random import Random

from engines.poem.metre import FORMS, Form
from engines.poem.rhymes import GROUPS, level_groups
from engines.protocol import UserError
from engines.script import HAN, is_traditional, simplified

LONGEST = 300
_FORM = re.compile(
    r"[五七]言?[绝絕律][句诗詩]?|[五七]言[诗詩]?|[绝絕]句|律[诗詩]|\bquatrain\b", re.I
)
_SCRIPT = re.compile(r"(?:^|\s)([繁简簡])[体體](?=\s|$)")
_NAMES = "".join(group[-1] + simplified(group[-1]) for group in GROUPS)
_RHYME = re.compile(
    rf"(?:^|\s)(?:(?:押?[韵韻]|rhyme)(?:[\s:=]+|(?=[{_NAMES}]\b))(\S+)"
    rf"|(?:押|(?=[一二三四五六七八九十]*[{_NAMES}][韵韻]))(\S{{1,4}})[韵韻](?=\s|$))",
    re.I,
)
_MODE = re.compile(
    r"(?:^|\s)(?:(藏[头頭])[诗詩]?[\s:]*|(acrostic|起|start(?![\s:]+[a-z]))(?:[\s:]+|$))", re.I
)
_RUN = re.compile(f"[{HAN}]+")


@dataclass(frozen=True)
class PoemRequest:
    form: Form
    rhyme: str | None
    topics: str
    given: dict[int, str]  # the user's own characters, by their place in the poem
    acrostic: bool
    traditional: bool
    formless: str  # the request without its form

    def fits(self, form: Form) -> bool:
        """Tell whether the user's characters would suit another form too."""
        if self.acrostic:
            return len(self.given) <= form.height
        return len(self.given) < 5 or (
            form.width == self.form.width and len(self.given) < form.size
        )

    @property
    def text(self) -> str:
        return "".join(self.given.values())


def han_runs(text: str) -> list[str]:
    return _RUN.findall(text)


def parse(text: str, prime: str, random: Random) -> PoemRequest:
    if len(text) > LONGEST:
        raise UserError("A request for a poem can have up to {limit} characters.", limit=LONGEST)
    rest = unicodedata.normalize("NFKC", text)
    forms, rhyme = list(FORMS), None
    if named := _FORM.search(rest):
        shape = set(simplified(named[0].lower().replace("quatrain", "绝"))) & set("五七绝律")
        forms = [form for form in FORMS if shape <= set(form.name)]
        rest = _FORM.sub(" ", rest)
    formless = rest.strip()
    if script := _SCRIPT.search(rest):
        rest = rest.replace(script[0], " ", 1)
    if asked := _RHYME.search(rest):
        rhyme, rest = _group(asked[1] or asked[2]), rest.replace(asked[0], " ", 1)
    topics, own, acrostic = rest.strip(), "", False
    if mode := _MODE.search(rest):
        topics, own = rest[: mode.start()], rest[mode.end() :]
        acrostic = bool(mode[1]) or mode[2].lower() == "acrostic"
        if not own.strip():
            raise UserError("Put the characters after that word, as in /poem 藏头 春夏秋冬.")
    elif _are_lines(topics):
        topics, own = "", topics
    elif not topics:
        own = unicodedata.normalize("NFKC", prime)
    if foreign := re.sub(
        rf"[{HAN}\s]", "", "".join(c for c in own if unicodedata.category(c)[0] != "P")
    ):
        raise UserError("A poem can hold Chinese characters only, not “{text}”.", text=foreign[:40])
    runs = han_runs(own)
    characters = "".join(runs)
    forms = _for_acrostic(forms, characters) if acrostic else _for_opening(forms, runs)
    (form,) = random.choices(forms, [2 if form.name == "七绝" else 1 for form in forms])
    given = {n * (form.width if acrostic else 1): c for n, c in enumerate(characters)}
    old_script = script[1] == "繁" if script else is_traditional(text + own)
    return PoemRequest(form, rhyme, topics, given, acrostic, old_script, formless)


def _are_lines(text: str) -> bool:
    runs = han_runs(text)
    return {len(run) for run in runs} in ({5}, {7}) and not re.search(r"[A-Za-z]", text)


def _group(name: str) -> str:
    """Find a rhyme group by its name, such as 十一尤, or by any character that rhymes in it."""
    last = simplified(name).removesuffix("韵")[-1:]
    named = [group for group in GROUPS if simplified(group[-1]) == last]
    if found := named or (level_groups(last, merged=True) if last else ()):
        return found[0]
    raise UserError(
        "“{text}” is not a level-tone rhyme. Try one such as 东, 阳 or 尤.", text=name[:20]
    )


def _for_acrostic(forms: list[Form], characters: str) -> list[Form]:
    fitting = [form for form in forms if form.height >= len(characters)]
    if not fitting:
        limit = max(form.height for form in forms)
        raise UserError("This acrostic can have up to {limit} characters.", limit=limit)
    return [form for form in fitting if form.height == fitting[0].height]


def _for_opening(forms: list[Form], runs: list[str]) -> list[Form]:
    length = sum(map(len, runs))
    if runs and len(runs[0]) in (5, 7):
        width = len(runs[0])
        if not (forms := [form for form in forms if form.width == width]):
            raise UserError(
                "That line has {width} characters, which does not fit the form.", width=width
            )
    elif length in (10, 14):
        forms = [form for form in forms if 2 * form.width == length] or forms
    if not (roomy := [form for form in forms if form.size > length]):
        raise UserError("That opening fills the whole poem. Shorten it, or /check it instead.")
    return roomy
