"""A run of `mien analyze`: its work list, journal and outputs, done here or on a cluster."""
