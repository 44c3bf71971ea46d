# A compilation takes about a second.
def reduction_steps = 30
