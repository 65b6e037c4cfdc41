import os

# Tests run commands in forks, where an OpenMP pool that the parent has started hangs. More threads gain nothing anyway,
# as the suite runs on all cores. The libraries read these when they load, so this comes before any import of them.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
