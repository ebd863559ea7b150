"""Training jobs, their workers, corpora and reports."""
