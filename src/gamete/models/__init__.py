"""Users' own models: sampling them, choosing among them, and their reports."""
