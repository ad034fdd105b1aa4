"""The report of why a run has failed, from its recording and from trials."""
