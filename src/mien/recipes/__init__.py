"""How the shipped weights are made: teachers, the detector and the two face networks."""
