"""What time a picture shows."""
