"""Layout models: mixtures of factor analyzers that see through shifts, flips and turns."""
