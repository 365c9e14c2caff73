"""The speed targets, each on the data and by the measure that it was set for."""
