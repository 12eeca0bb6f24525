"""The Collecting Traveller of Zintgraf et al. (2015). `docs/traveller.md` gives its rules."""
