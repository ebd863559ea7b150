"""Corpora: fetching, reading, splitting, mixing and batching."""
