"""Recording what people wrote in lists, sheets and old logs."""
