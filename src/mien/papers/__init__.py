"""The papers' tables and figures, worked out again."""

# For each name that `mien reproduce` takes, the extra that it needs. The module of that name has
# a `TITLE`, and a function `run(experiment)` that yields its page.
EXPERIMENTS = {"rcodean": "train", "squeezenet": "train", "sex": "train", "face-space": "train"}
