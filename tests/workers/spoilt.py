"""ONNX Runtime without optimisation, plus a fault: the config's "fault", a Python statement that may change `y`, the
first output, given `x`, the first input, and `runs`, how often this compilation has run. With "sides" set to "both", it
is no pass's."""

import numpy as np

from graftsmith.targets.onnxruntime.session import open_session
from graftsmith_worker import Description, Tensor, Worker, serve


class Spoilt(Worker):
    def describe(self):
        return Description("spoilt", "0.1", passes=["Spoil"])

    def compile(self, job):
        session = open_session(job.model, optimise=False)
        faulty = job.config.get("sides") == "both" or (job.optimise and "Spoil" not in job.disabled)
        state = {"np": np, "runs": 0}

        def run():
            feeds = job.feeds()
            outputs = [output.copy() for output in session.run(None, feeds)]
            state.update(x=next(iter(feeds.values()), None), y=outputs[0], runs=state["runs"] + 1)
            with np.errstate(all="ignore"):
                exec(job.config.get("fault", "") if faulty else "", state)
            return list(map(Tensor.of, (output.name for output in session.get_outputs()), outputs))

        return run


serve(Spoilt())
