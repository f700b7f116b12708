"""What the `shapes` functions compute for each photo, and return."""
