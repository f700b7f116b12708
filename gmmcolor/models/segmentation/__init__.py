"""Label images: smoothing, and connected regions."""
