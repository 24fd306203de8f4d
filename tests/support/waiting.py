import time


def until(check, timeout=15):
    """Returns the first truthy value of `check`."""
    deadline = time.monotonic() + timeout
    while not (value := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still {value!r} after {timeout} s")
        time.sleep(0.02)
    return value
