"""What the built-in workers share."""
