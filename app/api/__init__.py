"""The HTTP shell: what every request passes through, and the routes."""
