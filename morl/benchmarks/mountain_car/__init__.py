"""Mountain Car: plain, generalised, delayed and non-stationary."""
