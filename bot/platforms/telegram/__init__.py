"""The only code that imports python-telegram-bot."""
