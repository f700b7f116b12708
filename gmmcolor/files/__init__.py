"""What gmmcolor stores and reads back: models, tables, feature files and the cache."""
