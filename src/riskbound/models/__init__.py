"""Which class a fitted estimator lies in, our own learners, and saving."""
