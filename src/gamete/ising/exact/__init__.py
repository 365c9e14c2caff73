"""Maximum likelihood, for any engine that gives exact moments."""
