"""`gamete select`: which terms of a regression matter."""
