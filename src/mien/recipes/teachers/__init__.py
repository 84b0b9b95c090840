"""Networks that are too slow to ship, which model-label what the data sets lack."""
