"""`onnxsim.simplify` with its default passes. It logs none, so a pass is seen by simplifying again without it."""

import inspect
from collections.abc import Collection
from functools import cache
from typing import Any

from graftsmith_worker import Job, needs, serve

with needs("onnxsim onnxruntime"):
    import onnx
    import onnxsim
    from onnxsim.onnx_simplifier import C

    from graftsmith.worker.rewriter import Rewriter

STAGES = {"shape_inference": "skip_shape_inference", "constant_folding": "skip_constant_folding"}
NEVER_RUN = {"nop", "eliminate_shape_gather", "extract_constant_to_initializer"}
ALSO_RUN = ["fuse_matmul_add_bias_into_gemm_batched"]
# Its own proofs would run if Z3 happened to be installed.
OPTIONS = {"certify": False} if "certify" in inspect.signature(onnxsim.simplify).parameters else {}


def every_pass() -> list[str]:
    others = C._list_other_optimizers()  # This registers onnxsim's own passes, so it comes first.
    names = [*C._list_optimizers(), *(name for name in ALSO_RUN if name in others)]
    return [*STAGES, *(name for name in names if name not in NEVER_RUN)]


PASSES = every_pass()


def arguments(off: Collection[str]) -> dict[str, Any]:
    skipped = [name for name in PASSES if name in off and name not in STAGES]
    stages = {keyword: True for name, keyword in STAGES.items() if name in off}
    return OPTIONS | stages | ({"skipped_optimizers": skipped} if skipped else {})


def report(job: Job, result: bytes) -> None:
    """Only of the passes that the job asks about, since each costs a simplification or three."""

    @cache
    def without(*off: str) -> bytes:
        try:
            simplified = onnxsim.simplify(onnx.load_from_string(job.model), **arguments([*off, *job.disabled]))[0]
        except Exception:
            return b""
        return simplified.graph.SerializeToString()

    def those_that_matter(names: list[str]) -> list[str]:
        if not names or without(*names) == result:
            return []
        half = len(names) // 2
        return those_that_matter(names[:half]) + those_that_matter(names[half:]) if half else names

    def fires_alone(name: str) -> bool:
        """This finds a pass whose work another takes over."""
        others = [other for other in PASSES if other not in (name, "shape_inference")]
        return without(*others) != without(*others, name)

    names = [name for name in PASSES if (job.every_pass or name in job.asked) and name not in job.disabled]
    found = those_that_matter(names)
    job.fired += [name for name in names if name in found or (name in job.asked and fires_alone(name))]


class OnnxSim(Rewriter):
    name, version = "onnxsim", onnxsim.__version__.removeprefix("v")
    passes = PASSES
    preparing = (*STAGES, "eliminate_identity", "eliminate_deadend", "eliminate_unused_initializer")
    drops_unused_inputs = True
    forks = True

    def rewrite(self, model: onnx.ModelProto, job: Job) -> onnx.ModelProto:
        result = onnx.ModelProto()
        try:
            result = onnxsim.simplify(model, **arguments(job.disabled))[0]
        finally:
            if job.report_passes:
                report(job, result.graph.SerializeToString())
        return result

    def rewrite_source(self, job: Job) -> str:
        words = "".join(f", {keyword}={value!r}" for keyword, value in arguments(job.disabled).items())
        return f"import onnxsim\n\n\ndef rewrite(model):\n    return onnxsim.simplify(model{words})[0]\n"


if __name__ == "__main__":
    serve(OnnxSim())
