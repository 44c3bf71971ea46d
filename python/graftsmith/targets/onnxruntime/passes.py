"""Which passes ONNX Runtime has, and which of them changed a model.

Transformers say so in the log. Rewrite rules are logged only as their group, and old versions log nothing: there the
answer comes from compiling again with passes switched off, which is done only for the passes that a job asks about.
"""

import os
import re
import tempfile
from collections.abc import Iterable
from functools import cache
from typing import IO, Any

import onnxruntime as ort

from graftsmith.targets.onnxruntime.session import one_node_model, open_session
from graftsmith_worker import DEVICE, Job, forget_printed, printed

# The rules of each group in running order, with the minor version that brought them, if that is after 1.16.
RULE_GROUPS = {
    "Level1_RuleBasedTransformer": """
        EliminateIdentity EliminateSlice UnsqueezeElimination EliminateDropout ExpandElimination CastElimination
        CastChainElimination:23 PreShapeNodeElimination NoopElimination DivMulFusion FuseReluClip GemmSumFusion
        GemmTransposeFusion NotWhereFusion ConvAddFusion ConvMulFusion ConvBNFusion Pad_Fusion:17
        MatMul_BatchNormalization_Fusion:17 LabelEncoderFusion:18""",
    "Level2_RuleBasedTransformer": "ClipQuantRewrite ReluQuantRewrite",
}
# For versions whose log does not list them.
UNLOGGED_TRANSFORMERS = """
    Level1_RuleBasedTransformer DoubleQDQPairsRemover ConstantSharing CommonSubexpressionElimination ConstantFolding
    MatMulAddFusion ReshapeFusion QDQPropagationTransformer TransposeOptimizer Level2_RuleBasedTransformer
    TransposeOptimizer_CPUExecutionProvider QDQS8ToU8Transformer QDQSelectorActionTransformer GemmActivationFusion
    MatMulIntegerToFloatFusion DynamicQuantizeMatMulFusion ConvActivationFusion GeluFusion LayerNormFusion
    SimplifiedLayerNormFusion AttentionFusion EmbedLayerNormFusion GatherToSplitFusion GatherToSliceFusion
    MatmulTransposeFusion BiasGeluFusion SkipLayerNormFusion FastGeluFusion QuickGeluFusion GeluApproximation
    MatMulScaleFusion Avx2WeightS8ToU8Transformer QDQFinalCleanupTransformer NchwcTransformer NhwcTransformer
    ConvAddActivationFusion"""
NEWER_TRANSFORMERS = """
    BiasSkipLayerNormFusion DQMatMulNBitsFusion FuseFp16InitializerToFp32NodeTransformer GatherSliceToSplitFusion
    GeluFusionL1 GeluFusionL2 LayerNormFusionL1 LayerNormFusionL2 MatMulNBitsFusion SliceConcatToSpaceToDepthFusion
    WeightBiasQuantization WhereDummyDq"""
# These run even with optimisation off, so only a log shows them.
ALWAYS_ON = "CastFloat16Transformer EnsureUniqueDQForNodeUnit RemoveDuplicateCastTransformer"
CUDA_ONLY = {
    "BiasDropoutFusion",
    "BiasSoftmaxFusion",
    "GroupQueryAttentionFusion",
    "GroupQueryAttentionPreNormFusion",
    "SwiGluFusion",
}
# These need another provider or session options that a test cannot set, or cannot be switched off.
OUT_OF_REACH = {"FreeDimensionOverrideTransformer", "MatMulActivationFusion", "MemcpyTransformer"}
OUT_OF_REACH |= set() if DEVICE == "cuda" else CUDA_ONLY
# When these change the graph the others run again, and so act later.
RUN_AGAIN_AFTER = {"FuseFp16InitializerToFp32NodeTransformer"}
# It orders its nodes by their addresses, so results can be compared only with it off.
UNSTEADY = "NchwcTransformer"
OPT_IN_KEYS = (
    "optimization.enable_cast_chain_elimination",
    "session.enable_quant_qdq_cleanup",
    "optimization.enable_gelu_approximation",
    "session.enable_dq_matmulnbits_fusion",
    "session.x64quantprecision",
)
APPLIED = re.compile(r"GraphTransformer (\S+) modified: ")
MODIFIED = re.compile(r"GraphTransformer (\S+) modified: 1")


def _read_log(pattern: re.Pattern[str]) -> list[str]:
    names = list(dict.fromkeys(pattern.findall(printed())))
    forget_printed()
    return names


@cache
def _logged_transformers() -> list[str]:
    forget_printed()
    open_session(one_node_model("Relu", [("float", [1])], 13), dict.fromkeys(OPT_IN_KEYS, "1"), log=True)
    return _read_log(APPLIED)


@cache
def _rules(group: str) -> list[str]:
    minor = int(ort.__version__.split(".")[1])
    entries = (entry.partition(":") for entry in RULE_GROUPS[group].split())
    return [name for name, _, since in entries if minor >= int(since or 0)]


@cache
def available() -> list[str]:
    """In running order."""
    transformers = _logged_transformers() or UNLOGGED_TRANSFORMERS.split()
    names = (name for entry in transformers for name in (_rules(entry) if entry in RULE_GROUPS else [entry]))
    return sorted((name for name in names if name not in OUT_OF_REACH), key=lambda name: name not in RUN_AGAIN_AFTER)


def absent() -> list[str]:
    """The passes of other versions, processors and providers."""
    lists = [*RULE_GROUPS.values(), UNLOGGED_TRANSFORMERS, NEWER_TRANSFORMERS, ALWAYS_ON, *OUT_OF_REACH]
    known = {entry.partition(":")[0] for names in lists for entry in names.split()}
    return sorted(known - set(available()) - set(RULE_GROUPS))


@cache
def _scratch_file() -> IO[bytes]:
    return tempfile.TemporaryFile()


class _Experiments:
    """Compilations of one job with more passes switched off."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.results: dict[frozenset[str], bytes] = {}

    def result(self, off: Iterable[str]) -> bytes:
        """The optimised model, or the error."""
        disabled = frozenset(off).union(self.job.disabled)
        if disabled not in self.results:
            file = _scratch_file().fileno()
            try:
                open_session(self.job.model, self.job.config, disabled, save_to=f"/proc/self/fd/{file}")
                self.results[disabled] = os.pread(file, os.fstat(file).st_size, 0)
            except Exception as error:
                self.results[disabled] = str(error).encode()
        return self.results[disabled]

    def fires_alone(self, name: str) -> bool:
        """This finds a pass whose work another takes over, and takes one quick compilation where there is a log."""
        others = [other for other in available() if other != name]
        if not _logged_transformers():
            return self.result(others) != self.result(available())
        try:
            open_session(self.job.model, self.job.config, [*others, *OUT_OF_REACH], log=True)
        except Exception:
            return True
        return any(group in RULE_GROUPS for group in _read_log(MODIFIED))

    def those_that_matter(self, names: list[str], off: list[str]) -> list[str]:
        """Those without which the result changes, by halving. This finds a pass that needs another to act first."""
        if not names or self.result(off + names) == self.result(off):
            return []
        if len(names) == 1:
            return names
        half = len(names) // 2
        return self.those_that_matter(names[:half], off) + self.those_that_matter(names[half:], off)

    def fired(self, names: list[str]) -> list[str]:
        if self.job.every_pass:
            # Constant folding hides the rules whose work it can take over.
            found = self.those_that_matter(names, [UNSTEADY])
            found += self.those_that_matter(names, [UNSTEADY, "ConstantFolding"])
            found += [UNSTEADY] if UNSTEADY in names and self.fires_alone(UNSTEADY) else []
        else:
            found = [name for name in names if self.fires_alone(name) or self.those_that_matter([name], [UNSTEADY])]
        return [name for name in names if name in found]


def _report(job: Job, logged: list[str]) -> None:
    experiments = _Experiments(job)
    # Old versions have one pass where new ones have an L1 and an L2.
    asked = {*job.asked, *(re.sub("L[12]$", "", name) for name in job.asked)}

    def find_out(names: list[str]) -> list[str]:
        return experiments.fired([n for n in names if (job.every_pass or n in asked) and n not in job.disabled])

    if not _logged_transformers():
        job.fired += find_out(available())
    for name in logged:
        job.fired += find_out(_rules(name)) if name in RULE_GROUPS else [name]


def open_watched_session(job: Job) -> Any:
    """Open the job's optimised session and fill `job.fired`, also when that fails."""
    log = bool(_logged_transformers())
    try:
        return open_session(job.model, job.config, job.disabled, log=log)
    finally:
        _report(job, _read_log(MODIFIED) if log else [])
