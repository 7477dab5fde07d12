"""AdaBoost itself: arrays in, model out.

Nothing is imported here, so that the plain types (`options`, `data`, `model`, `results`,
`errors`) can be used without loading numba.
"""
