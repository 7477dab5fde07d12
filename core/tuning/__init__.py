"""Choosing what a request leaves out, on rows that the fit has not seen."""
