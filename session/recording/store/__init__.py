"""A recording's entries and texts on disk, and searching them. Nothing here knows their meaning."""
