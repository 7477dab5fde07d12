"""The Python client. It imports neither numba nor the server."""
