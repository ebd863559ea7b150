"""The sentence encoder, and what it reads in a message: safety, mood and intent."""
