"""Who acts on the session, and whether they may."""
