"""The words and figures of a multi-QTL result."""
