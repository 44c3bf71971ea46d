"""`onnxoptimizer.optimize` with its default passes, and the others that keep a model's meaning as opt-ins.

Many passes act only on known shapes, so ONNX's shape inference goes first.
"""

from contextlib import suppress

from graftsmith_worker import Job, needs, serve

with needs("onnxoptimizer onnxruntime"):
    import onnx
    import onnxoptimizer

    from graftsmith.worker.rewriter import Rewriter

INFERENCE = "shape_inference"
OPT_INS = ["adjust_add", "replace_einsum_with_matmul", "adjust_slice_and_matmul"]
DEFAULTS = [name for name in onnxoptimizer.get_fuse_and_elimination_passes() if name != "nop"]


def chosen(job: Job) -> list[str]:
    names = [name for name in OPT_INS if job.config.get(name) == "1"] + DEFAULTS
    return [name for name in names if name not in job.disabled]


def report(given: bytes, job: Job) -> None:
    """It logs nothing, so the passes are run once more, one at a time."""
    with suppress(Exception):
        model = onnxoptimizer.C.optimize(onnxoptimizer.C.optimize(given, []), [])
        for name in chosen(job):
            job.fired.append(name)  # It stays there if the pass fails.
            before, model = model, onnxoptimizer.C.optimize(model, [name])
            if model == before or model == onnxoptimizer.C.optimize(before, []):
                job.fired.pop()


class OnnxOptimizer(Rewriter):
    name, version = "onnxoptimizer", onnxoptimizer.__version__
    passes = (INFERENCE, *OPT_INS, *DEFAULTS)
    preparing = (
        INFERENCE,
        "extract_constant_to_initializer",
        "eliminate_identity",
        "eliminate_deadend",
        "eliminate_unused_initializer",
    )
    opt_ins = OPT_INS
    forks = True

    def rewrite(self, model: onnx.ModelProto, job: Job) -> onnx.ModelProto:
        if INFERENCE not in job.disabled:
            known, model = len(model.graph.value_info), onnx.shape_inference.infer_shapes(model)
            job.fired += [INFERENCE] * (len(model.graph.value_info) > known)
        if job.report_passes:
            report(model.SerializeToString(), job)
        return onnxoptimizer.optimize(model, chosen(job))

    def rewrite_source(self, job: Job) -> str:
        passes = "" if chosen(job) == DEFAULTS else f", {chosen(job)!r}"
        model = "model" if INFERENCE in job.disabled else "onnx.shape_inference.infer_shapes(model)"
        return f"import onnxoptimizer\n\n\ndef rewrite(model):\n    return onnxoptimizer.optimize({model}{passes})\n"


if __name__ == "__main__":
    serve(OnnxOptimizer())
