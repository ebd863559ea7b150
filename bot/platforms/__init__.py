"""Where messages come from, and where answers go."""
