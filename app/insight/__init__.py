"""Looking inside a model: explanations, trees, rounds worked by hand, and diagnostics."""
