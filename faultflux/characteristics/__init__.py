"""What a machine shows at its terminals and its shaft, and the way back from that to a machine."""
