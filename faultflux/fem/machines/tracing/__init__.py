"""From a drawing's file to the faces of one slot pitch and one pole. Points are complex numbers, in mm."""
