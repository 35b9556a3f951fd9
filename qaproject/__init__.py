import gc
import os

# A batch of calls makes many objects and little garbage. By default, collecting would take a fifth of the time.
gc.set_threshold(50_000)
# Matrices here are small, and processes many. A pool of threads for each would spend its time waiting on the others.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
