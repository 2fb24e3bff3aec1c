"""One object per job, fed samples by a live node or by the bag replayer."""
