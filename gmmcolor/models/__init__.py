"""Statistical models. Arrays in and out; no paths."""
