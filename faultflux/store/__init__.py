"""The HDF5 file that holds a dataset: its runs, their signals and their attributes."""
