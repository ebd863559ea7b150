"""Training the chat model."""
