"""Tables that are stored once and trained on many times."""
