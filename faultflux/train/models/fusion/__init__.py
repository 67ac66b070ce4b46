"""The default model: features that a drives engineer would take, and small classifiers on them."""
