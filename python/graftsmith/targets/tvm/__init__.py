"""TVM Relax."""
