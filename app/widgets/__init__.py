"""The panes of the main screen, and the base classes that they share."""
