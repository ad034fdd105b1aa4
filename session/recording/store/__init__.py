"""A recording's entries and texts on disk, and the searches through them.

Nothing here knows what an entry means.
"""
