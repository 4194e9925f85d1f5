"""Reading video and photo files, and cutting previews from them."""
