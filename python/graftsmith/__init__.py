"""Tests for deep-learning compilers and graph optimisers."""
