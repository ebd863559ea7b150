"""`python -m bot` is the `nightquill` command."""

from bot.cli import main

main()
