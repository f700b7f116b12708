"""Color spaces, color names and tables of distinct colors."""
