"""Models as files: the Stumpwise format and ONNX."""
