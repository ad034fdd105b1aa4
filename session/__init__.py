"""The one model of a debugging session, which the person and the agents share."""
