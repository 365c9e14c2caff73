"""Errors, the jit decorators, and the result type with its storage."""
