"""One image's main colors. On a thumbnail, the cost is the number of calls to NumPy."""
