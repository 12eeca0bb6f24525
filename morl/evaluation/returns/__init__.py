"""Lists the returns that a policy can have on a finite instance."""
