"""Model files: their cards, writing and running them, and calibrating their outputs."""
