"""One file for each kind of fault. Every subclass of `Fault` in this folder is found and offered."""
