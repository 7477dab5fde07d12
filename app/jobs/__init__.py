"""Durable jobs: their records, the queue and the worker process."""
