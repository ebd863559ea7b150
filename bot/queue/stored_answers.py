"""Answers as JSON, for the inbox to hold between running a command and sending them."""

import base64
import json
from dataclasses import replace
from functools import partial

from bot.i18n.translations import render
from bot.messages import Answer


def dump(answers: list[Answer], language: str) -> str:
    said = partial(render, language=language)
    return json.dumps(
        [
            vars(answer)
            | {
                "text": said(answer.text),
                "title": said(answer.title),
                "notes": [said(note) for note in answer.notes],
                "buttons": [[(said(label), line) for label, line in row] for row in answer.buttons],
                "picture": base64.b64encode(answer.picture or b"").decode(),
                "details": {},
            }
            for answer in answers
        ]
    )


def load(stored: str) -> list[Answer]:
    return [
        replace(
            Answer(**fields),
            notes=tuple(fields["notes"]),
            picture=base64.b64decode(fields["picture"]) or None,
        )
        for fields in json.loads(stored)
    ]
