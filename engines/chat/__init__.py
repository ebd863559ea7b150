"""Small talk from a sequence-to-sequence LSTM."""
