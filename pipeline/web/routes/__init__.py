"""The routes of each screen. They only parse, call and show."""
