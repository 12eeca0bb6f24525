"""What the learners of one network for all weights share."""
