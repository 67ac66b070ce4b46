"""The convolutional networks of Li et al. (2022), on images of windows. They need torch."""
