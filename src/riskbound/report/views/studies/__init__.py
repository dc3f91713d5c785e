"""One module a study, each with `page(study)`. Every claim is worded from the measurements."""
