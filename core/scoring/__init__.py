"""From a model and rows to scores, probabilities and predictions."""
