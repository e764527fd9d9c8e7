"""`maximize` and `minimize`: a climb is a hunt that goes on, and keeps each cell's best."""
