"""Assumptions that several kinds of result share, in plain words."""

INDEPENDENT_ROWS = (
    "The rows were drawn independently from the population that the model will meet: "
    "no drift, time order, oversampling or leaked answers."
)
INDEPENDENT_GROUPS = (
    "The groups were drawn independently from the population that the model will meet. "
    "The result is a mean over groups: each counts once, whatever its size."
)
ONE_ATTEMPT = "The seed and the settings were not chosen by trying several and keeping the best result."
UNSEEN_ROWS = "The model was built and chosen without these rows."
