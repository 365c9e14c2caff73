"""Finding the faults in a cross before it is analysed."""
