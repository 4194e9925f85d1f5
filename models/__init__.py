"""From pixels to confidences. Models are handed their training examples."""
