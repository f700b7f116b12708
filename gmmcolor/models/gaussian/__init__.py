"""Gaussian mixtures with whole covariance matrices."""
