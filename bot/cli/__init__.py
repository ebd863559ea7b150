"""The `nightquill` command. Each subcommand imports what it needs, so that all start quickly."""

import os
import signal
import sys

import typer

from bot.cli import backups, doctor, generating, serving, training, versions
from bot.ops import logs
from checkpoints.format import Damaged
from engines.protocol import UserError

app = typer.Typer(
    help="A Telegram bot that tells fairy tales, writes Tang poems and chats.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _command in (
    serving.run,
    serving.console,
    generating.generate,
    training.evaluate,
    training.train,
    serving.worker,
    doctor.doctor,
    backups.backup,
    backups.restore,
):
    app.command()(_command)
app.add_typer(versions.models, name="models")
app.add_typer(training.corpora, name="corpora")


@app.command()
def version() -> None:
    """Print Nightquill's version."""
    from importlib import metadata

    print(metadata.version("nightquill"))


def main() -> None:
    """Run a command. What the user can mend ends in one line, not a traceback."""
    os.umask(0o077)  # the data folder holds users' text
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the private Redis is stopped
    try:
        app(prog_name="nightquill")
    except* (UserError, Damaged, OSError, UnicodeDecodeError) as failure:
        cause = logs.first(failure)
        if isinstance(cause, UnicodeDecodeError):
            cause = UserError("The input is not UTF-8. Save it as UTF-8.")
        elif isinstance(cause, OSError) and cause.filename:
            cause = UserError(f"{cause.filename}: {cause.strerror}.")
        print(cause, file=sys.stderr)
    else:
        return
    sys.exit(1)
