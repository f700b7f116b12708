"""From a call's arguments to features and labels."""
