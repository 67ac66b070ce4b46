"""The drive: inverter, vector control, tuning, and the loop that runs them against a plant."""
