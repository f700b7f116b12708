"""The workflows of `gmmcolor video`."""
