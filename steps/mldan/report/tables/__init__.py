"""Tables as the reader sees them."""
