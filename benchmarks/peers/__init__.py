"""The programs that we are measured against: R scripts, and the code that runs them."""
