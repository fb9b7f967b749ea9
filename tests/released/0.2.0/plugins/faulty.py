# facelab method: faulty
def fit(X, y, calls=2):
    """Fails after `calls` calls: with 1 the cell fails, and with 2 only its pictures and exports."""
    remaining = iter(range(calls))
    return lambda probes: probes[:, :3] + 0 * next(remaining)
