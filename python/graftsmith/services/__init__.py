"""Scripts that serve Graftsmith but are no target."""
