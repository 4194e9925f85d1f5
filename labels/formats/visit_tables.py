"""The columns of the table of visits. A study's fields, and the columns of its cameras, go between the two sets."""

VISIT_COLUMNS = [
    "visit", "deployment", "file", "start_s", "start_clock", "end_clock", "duration_s", "end_file", "end_s",
    "clock_source", "source", "clips", "clear_clips", "start_edge", "end_edge", "best_file", "best_s", "notes",
]  # fmt: skip
END_COLUMNS = ["start_from", "end_from", "zones", "time_doubt", "disputed"]
