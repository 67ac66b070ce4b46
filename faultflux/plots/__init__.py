"""Matplotlib figures that training, reports and reproductions share. They take arrays, not models."""
