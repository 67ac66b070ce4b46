"""A machine: its parameters, its winding and the drawing of its cross-section."""
