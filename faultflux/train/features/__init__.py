"""The features that a drives engineer would take: of the default model, and of every model's assessors."""
