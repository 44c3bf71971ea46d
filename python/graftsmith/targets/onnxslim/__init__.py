"""OnnxSlim."""
