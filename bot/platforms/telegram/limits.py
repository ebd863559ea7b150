"""How fast Telegram lets a bot send."""

SECOND = 1.0  # the unit of the limits below, and the least time between two messages to a chat
EVERY_SECOND = 30  # messages, over all chats
GROUP_MINUTE = 20  # messages to one group
