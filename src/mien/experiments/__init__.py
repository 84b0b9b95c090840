"""The papers' tables and figures, worked out again.

Each experiment is a module with a `TITLE`, and a function `run(study)` that yields its page.
"""

# For each name that `mien reproduce` takes, the extra that it needs.
EXPERIMENTS = {"rcodean": "train", "squeezenet": "train", "sex": "train", "face-space": "train"}
