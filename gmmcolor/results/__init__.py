"""From a model and features to tables and pictures."""
