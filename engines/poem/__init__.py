"""Regulated verse from a character LSTM."""
