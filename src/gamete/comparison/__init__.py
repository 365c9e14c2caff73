"""`gamete compare`: saved results side by side."""
