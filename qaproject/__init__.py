import gc

# Loading Django, or a batch of calls, makes many objects and little garbage. By default, collecting would take a fifth
# of the time.
gc.set_threshold(50_000)
