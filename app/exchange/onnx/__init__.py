"""Export to ONNX, so that a model runs without Python. Needs the `onnx` extra."""
