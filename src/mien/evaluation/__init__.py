"""How far a model can be trusted: metrics with intervals, audits by group, and the report."""
