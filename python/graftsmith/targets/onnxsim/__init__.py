"""ONNX Simplifier."""
