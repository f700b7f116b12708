"""The functions of `gmmcolor.shapes`."""
