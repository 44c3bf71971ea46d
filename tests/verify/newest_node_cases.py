"""Writes the installed onnx's node tests of operator versions after an opset, which newer releases no longer ship.

Usage: newest_node_cases.py OPSET FOLDER
"""

import importlib
import pkgutil
import sys
import warnings
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.case import node

after, folder = int(sys.argv[1]), Path(sys.argv[2])
changed = {s.name.lower() for s in onnx.defs.get_all_schemas() if not s.domain and s.since_version > after}
warnings.simplefilter("ignore")
for module in pkgutil.iter_modules(node.__path__):
    if module.name.replace("_", "") in changed:
        importlib.import_module(f"{node.__name__}.{module.name}")

for case in node._NodeTestCases:
    data = folder / case.name / "test_data_set_0"
    data.mkdir(parents=True)
    onnx.save(case.model, data.parent / "model.onnx")
    for kind, values in zip(("input", "output"), case.data_sets[0], strict=True):
        for index, value in enumerate(values):
            if isinstance(value, np.ndarray | np.generic):
                value = onnx.numpy_helper.from_array(np.asarray(value))
            if isinstance(value, onnx.TensorProto):
                onnx.save_tensor(value, data / f"{kind}_{index}.pb")
