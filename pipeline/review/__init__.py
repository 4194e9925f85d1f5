"""The labelling page, as a file in a list's folder and served live."""
