"""The two papers' experiments, built from the rest of the package."""
