"""ONNX Optimizer."""
