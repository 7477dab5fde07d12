"""Models by name, version and alias, and the cache that serves them."""
