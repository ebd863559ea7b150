"""Text in, text out: the served models and their decoding rules."""
