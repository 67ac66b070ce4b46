"""Flux maps: field solutions made ahead, from which a drive simulation interpolates."""
