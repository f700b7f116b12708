"""Shape and appearance models (Cootes and Taylor).

A point is the complex number x + iy, with y down, and a shape is an array of L landmarks.
"""
