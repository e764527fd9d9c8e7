"""Looking for points in floats. It knows no checker, no folder and no worker."""
