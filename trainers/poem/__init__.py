"""Training the poem model."""
