"""The nonlinear magnetic field of a machine, by finite elements on a sliding mesh."""
