"""Measurements of speed, quality and endurance. They run from a checkout, and are not installed."""
