"""Training the story model."""
