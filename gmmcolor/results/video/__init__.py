"""From the frames of a clip to new frames, masks and tables."""
