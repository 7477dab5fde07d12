"""Stumpwise: AdaBoost as a service."""
