"""`rarefind demo`: the whole loop, on drawn footage."""
