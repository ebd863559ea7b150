"""Fairy tales from a character-bigram LSTM."""
