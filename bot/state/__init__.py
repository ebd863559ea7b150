"""What the bot keeps: Redis and its keys, conversations, taught pairs and the live models."""
