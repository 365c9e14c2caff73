"""Model-free machinery: the chain runner, diagnostics, regression and evidence."""
