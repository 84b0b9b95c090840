"""Finding pictures and videos, and decoding them as a viewer shows them."""
