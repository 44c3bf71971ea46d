"""What iree-compile lets one switch off, by the name of the pass that each flag acts on.

IREE has no flag that removes a pass by name. Some flags below drop their pass, and others put it in its plainest mode.
"""

import re
from dataclasses import dataclass, field

from graftsmith_worker import Job, Unsupported

Flags = dict[str, str]

ALWAYS: Flags = {
    "iree-input-type": "onnx",
    "iree-input-demote-f64-to-f32": "false",
    "iree-hal-target-device": "local",
    "iree-hal-local-target-device-backends": "llvm-cpu",
    "iree-llvmcpu-target-cpu": "host",
    "iree-llvmcpu-debug-symbols": "false",
    "mlir-disable-threading": "true",
}


@dataclass
class Switch:
    name: str
    off: Flags = field(default_factory=dict)  # undoes what is on at O3
    opt_ins: tuple[str, ...] = ()  # flags that a test's config may set to true


# In running order.
SWITCHES = [
    Switch("StripDebugOps", {"iree-opt-strip-assertions": "false"}),
    Switch("ConvertQDQToIntegerMath", {"iree-global-opt-enable-qdq-to-integer-math": "false"}),
    Switch("ConvertConvToIm2Col", opt_ins=("iree-global-opt-use-im2col-for-convs",)),
    Switch("DecomposeConcat", {"iree-opt-outer-dim-concat": "false"}),
    Switch("GeneralizeLinalgNamedOps", {"iree-opt-generalize-matmul": "false"}),
    Switch(
        "PropagateLinalgTranspose",
        {"iree-global-opt-propagate-transposes": "false"},
        ("iree-global-opt-propagate-transposes-through-conv", "iree-global-opt-enable-sink-transpose-through-pad"),
    ),
    Switch("HoistIntoGlobals", {"iree-opt-const-expr-hoisting": "false"}),
    Switch("JitGlobals", {"iree-opt-const-eval": "false"}),
    Switch("ElementwiseOpFusion", {"iree-dispatch-creation-element-wise-fuse-multi-reduction": "false"}),
    Switch("BubbleUpExpandShapes", opt_ins=("iree-dispatch-creation-enable-aggressive-reshape-movement",)),
    Switch("FuseMultiUseElementwiseProducer", {"iree-dispatch-creation-fuse-multi-use": "false"}),
    Switch(
        "FormDispatchRegions",
        {"iree-dispatch-creation-enable-aggressive-fusion": "false"},
        ("iree-dispatch-creation-enable-fuse-padding-into-linalg-consumer-ops",),
    ),
    Switch("SetEncoding", opt_ins=("iree-opt-data-tiling",)),
    Switch("FuseDispatchBindings", {"iree-scheduling-optimize-bindings": "false"}),
    Switch("LLVMCPUSplitReduction", {"iree-llvmcpu-reassociate-fp-reductions": "false"}),
]


def _configured(config: dict[str, str], known: frozenset[str]) -> Flags:
    """Keys without IREE's prefix are another compiler's. A finding's config must not name a linker or a file."""
    flags = {key: value for key, value in config.items() if key.startswith("iree-")}
    for key, value in flags.items():
        if key not in known:
            raise Unsupported(f"this iree-compile has no flag --{key}")
        if not re.fullmatch(r"true|false|\d+|O[0-3]", value):
            raise Unsupported(f"config '{key}' must be true, false, a whole number, or O0 to O3")
    return flags


def flags_for(job: Job, optimise: bool, known: frozenset[str]) -> list[str]:
    """`known` has the flags of this version."""
    configured = _configured(job.config, known)
    flags = ALWAYS | ({"iree-opt-level": "O3"} | configured if optimise else {"iree-opt-level": "O0"})
    for switch in SWITCHES:
        if not optimise or switch.name in job.disabled:
            flags = {key: value for key, value in flags.items() if key not in switch.opt_ins} | switch.off
    return [f"--{key}={value}" for key, value in flags.items() if key in known]


def names(known: frozenset[str], present: bool) -> list[str]:
    return [
        switch.name for switch in SWITCHES if any(key in known for key in (*switch.off, *switch.opt_ins)) == present
    ]
