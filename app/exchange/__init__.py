"""Models as files: the Stumpwise format, ONNX, and prediction without a server."""
