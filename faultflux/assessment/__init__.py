"""What turns any classifier's output into a diagnosis: calibration, severity and novelty.

`assessor.Assessor` holds the three. The package knows no particular model and no particular features: it is
given a function that classifies, and a `features.FeatureExtractor`.
"""
