"""The checkpoint format and the versioned store."""
