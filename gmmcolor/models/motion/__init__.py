"""Models of sequences: shots and scenes, camera motion, noise, and what moves."""
