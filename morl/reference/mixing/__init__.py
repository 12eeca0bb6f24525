"""The optimum of a utility of the mean return, over all policies."""
