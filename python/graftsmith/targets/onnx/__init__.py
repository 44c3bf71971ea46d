"""ONNX's shape inference."""
