"""What the reproducers of all targets share."""

import re
from typing import Any


def array_literal(array: Any) -> str:
    """Python source that makes this NumPy array again, given `import numpy as np`."""
    if array.dtype.kind == "f":  # NumPy prints the fewest digits that give the value back.
        items = "[" + re.sub("nan|inf", r"np.\g<0>", ", ".join(map(str, array.ravel()))) + "]"
    else:
        items = repr(array.ravel().tolist())
    return f"np.array({items}, {array.dtype.name!r}).reshape({list(array.shape)})"
