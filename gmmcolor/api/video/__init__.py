"""The functions of `gmmcolor.video`."""
