"""ONNX Runtime without optimisation, plus one pass: it multiplies every constant `k` by the config's "factor"."""

import onnx
from onnx import numpy_helper

from graftsmith.targets.onnxruntime.session import open_session
from graftsmith_worker import Description, Worker, flatten, serve


def skew(graph, factor):
    for tensor in graph.initializer:
        if tensor.name.startswith("k"):
            values = numpy_helper.to_array(tensor)
            tensor.CopyFrom(numpy_helper.from_array((values * factor).astype(values.dtype), tensor.name))


class Skewed(Worker):
    def describe(self):
        return Description("skewed", "0.1", passes=["Skew"])

    def compile(self, job):
        model = onnx.load_from_string(job.model)
        if job.optimise and "Skew" not in job.disabled:
            skew(model.graph, float(job.config.get("factor", 1)))
        session = open_session(model.SerializeToString(), optimise=False)
        names = [output.name for output in session.get_outputs()]
        return lambda: [t for pair in zip(names, session.run(None, job.feeds()), strict=True) for t in flatten(*pair)]


serve(Skewed())
