"""The optimiser of onnxscript, which torch.onnx.export runs."""
