"""From a request to a published model."""
