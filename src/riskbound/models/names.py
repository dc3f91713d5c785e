"""The names that `model` can take."""

MODEL_NAMES = ("auto", "stump", "tree", "linear", "kernel", "boosting", "relu-net", "forest")
