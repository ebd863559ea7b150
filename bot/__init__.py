"""What people talk to: the CLI, settings, commands and Redis state."""
