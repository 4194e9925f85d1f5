"""Setting a study up: its footage, cameras, clocks, masks and exclusions."""
