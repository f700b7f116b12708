"""One call's workers, cache, notes and output folders."""
