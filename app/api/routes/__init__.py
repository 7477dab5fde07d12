"""The routes, one module a subject. Each is thin: it reads a request and calls a use case."""
