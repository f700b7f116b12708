"""A decoder per file format. Each gives a Raster: samples as stored, and what they mean."""
