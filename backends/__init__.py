"""The debuggers, each speaking the session's model."""
