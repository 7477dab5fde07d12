"""Tables as people have them: reading, typing, encoding, storing and writing."""
