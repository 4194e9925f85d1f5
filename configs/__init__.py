"""Settings, and the plain files through which people give them."""
