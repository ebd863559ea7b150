"""Distilling the sentence encoder, and training its heads."""
