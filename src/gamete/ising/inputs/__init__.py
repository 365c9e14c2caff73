"""Users' tables and edge lists to patterns and graphs."""
