"""The state of chains, and the checkpoints that hold it."""
