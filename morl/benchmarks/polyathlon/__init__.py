"""The Polyathlon: other domains in disguise, behind one interface."""
