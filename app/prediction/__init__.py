"""Answers from a model, whatever carried the rows."""
