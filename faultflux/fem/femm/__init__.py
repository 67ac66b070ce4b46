"""FEMM as a second field solver, and its problem files."""
