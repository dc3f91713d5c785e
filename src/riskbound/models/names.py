"""The names that `model` can take."""

ALL_ROWS_NAMES = ("compression", "pac-bayes")
MODEL_NAMES = ("auto", "stump", "tree", "linear", "kernel", "boosting", "relu-net", "forest", *ALL_ROWS_NAMES)
