"""From features to a Model."""
