"""What turns regions or frames into confidences."""
