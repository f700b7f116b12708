"""Expectation-maximization: the loop, and the arithmetic of Gaussian mixtures."""
