"""A run of `mien blur`: copies of pictures and videos, with their faces hidden."""
