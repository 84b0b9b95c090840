"""From pictures and videos to results: detection, description, tracking and smoothing."""
