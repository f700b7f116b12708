"""From paths to sRGB pixels and their features."""
