"""Inductor's passes by name: which changed the graph, and a switch for each.

Inductor has no such list, so `install` wraps its pattern entries, its FX passes and the stages of code generation. A
wrapper asks the current `Watch` whether to run. Patterns that are not named here run as part of their stage.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any

import torch
from torch._inductor import compile_fx, graph, pattern_matcher, scheduler
from torch._inductor.fx_passes import freezing_patterns, group_batch_fusion, joint_graph, post_grad, pre_grad

# In running order. A stage that is off takes with it the passes that depend on it, and eager mode runs what is left.
PRE_GRAD = """sink_cat_after_pointwise normalization batch_linear batch_layernorm batch_tanh batch_sigmoid
    batch_clamp remove_split_with_size_one merge_getitem_cat merge_splits mutate_cat_node merge_split_squeeze
    simplify_split_cat split_cat_to_slices replace_einsum_to_pointwise efficient_conv_bn_eval"""
JOINT = """decompositions remove_noop_ops constant_fold_uniform_value pointless_view pointless_view_pair
    pointless_permute_pair pointless_convert scatter_upon_const_tensor fuse_attention mul_softmax div_softmax"""
FREEZING = """freezing binary_folding concat_linear unnecessary_dtype_convert mkldnn_conv_pack mkldnn_linear_pack
    mkldnn_linear_reshape mkldnn_linear_bias"""
POST_GRAD = """reorder_for_locality batch_linear_post_grad batch_linear_lhs batch_aten_tanh batch_aten_sigmoid
    batch_aten_relu batch_aten_add batch_aten_sub batch_aten_div batch_aten_mul pointless_cumsum
    reciprocal_sqrt_to_rsqrt splitwithsizes_cat cat_splitwithsizes addmm reuse_partial normalization_aten
    merge_split_cat_aten merge_select_cat_aten move_view_after_cat decompose_mm reinplace"""
CODE = """codegen cat_slice_cat mkldnn_unary_fusion mkldnn_leaky_relu_fusion mkldnn_hardtanh_fusion mkldnn_binary_fusion
    mkldnn_inplace_fusion woq_int8 layout_optimization loop_fusion inplace_buffers vectorization"""
PASSES = f"{PRE_GRAD} {JOINT} {FREEZING} {POST_GRAD} {CODE}".split()

# The passes of pattern entries whose handler or pattern has another name.
RENAMED = {
    r"normalize_\w+_aten$": "normalization_aten",
    r"normalize_": "normalization",
    r"efficient_conv_bn_eval": "efficient_conv_bn_eval",
    r"_sfdp_pattern": "fuse_attention",
    r"mul_softmax_pattern": "mul_softmax",
    r"div_softmax_pattern": "div_softmax",
    r"binary_folding_init": "binary_folding",
    r"_register_weight_pack_pass.*convolution": "mkldnn_conv_pack",
    r"_register_weight_pack_pass.*linear": "mkldnn_linear_pack",
    r"_recover_linear.*reshape": "mkldnn_linear_reshape",
    r"_recover_linear.*bias": "mkldnn_linear_bias",
    r"pointless_cumsum": "pointless_cumsum",
    r"splitwithsizes_cat": "splitwithsizes_cat",
    r"cat_splitwithsizes": "cat_splitwithsizes",
    r"register_partial_reduction_pattern": "reuse_partial",
    r"decompose_(b|add)?mm": "decompose_mm",
    r"_register_unary_fusion": "mkldnn_unary_fusion",
    r"_register_leaky_relu_fusion": "mkldnn_leaky_relu_fusion",
    r"_register_hardtanh_fusion": "mkldnn_hardtanh_fusion",
    r"_register_binary_unary_fusion": "mkldnn_binary_fusion",
    r"_register_binary_unary_maybe_inplace": "mkldnn_inplace_fusion",
    r"_register_\w*woq": "woq_int8",
}


def absent() -> list[str]:
    has_mkldnn = torch.backends.mkldnn.is_available()
    return [name for name in PASSES if name.startswith("mkldnn") and not has_mkldnn]


@dataclass
class Watch:
    """What the passes did in one compilation."""

    disabled: frozenset[str] = frozenset()
    fired: set[str] = field(default_factory=set)
    acted: set[str] = field(default_factory=set)  # those that ran, and might have made a difference
    blocked: set[str] = field(default_factory=set)  # those that would have run
    depth: int = 0  # A pattern traces graphs of its own, and runs passes on them.

    def allows(self, name: str) -> bool:
        if name in self.disabled:
            self.blocked.add(name)
        return name not in self.disabled

    def switch(self, name: str) -> bool:
        """For a setting, whose effects cannot all be seen."""
        if self.allows(name):
            self.acted.add(name)
        return name not in self.disabled

    def fire(self, name: str) -> None:
        self.fired.add(name)
        self.acted.add(name)

    def stands_for(self, disabled: frozenset[str]) -> bool:
        """Whether a compilation with these passes off would go exactly as this one did."""
        return self.blocked <= disabled and not self.acted & disabled

    @contextmanager
    def inside(self, name: str | None) -> Iterator[None]:
        self.depth += 1
        try:
            yield
        except Exception:
            if name:
                self.fire(name)
            raise
        finally:
            self.depth -= 1


class _Current:
    watch = Watch()


@contextmanager
def watching(watch: Watch) -> Iterator[None]:
    _Current.watch = watch
    try:
        yield
    finally:
        _Current.watch = Watch()


def _fingerprint(subject: Any) -> list[Any]:
    nodes = getattr(subject, "graph", subject).nodes
    return [(node, node.target, repr(node.args), repr(node.kwargs)) for node in nodes]


def _run_pass(name: str, subject: Any, run: Callable[[], Any]) -> Any:
    """`subject` is the graph or module that `run` changes in place, and is the result if the pass is off."""
    watch = _Current.watch
    if watch.depth:
        return run()
    if not watch.allows(name):
        return subject
    before = _fingerprint(subject)
    with watch.inside(name):
        result = run()
    if _fingerprint(subject) != before:
        watch.fire(name)
    return result


def _wrap(owner: Any, attribute: str) -> Callable[[Callable[..., Any]], None]:
    """Replaces a function of Inductor's by the decorated one, which gets the original first."""

    def replace(wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, attribute)
        setattr(owner, attribute, wraps(original)(lambda *args, **kwargs: wrapper(original, *args, **kwargs)))

    return replace


def _graph_pass(name: str, original: Any, *args: Any, **kwargs: Any) -> Any:
    subject = next(arg for arg in args if isinstance(arg, torch.fx.Graph | torch.fx.GraphModule))
    return _run_pass(name, subject, lambda: original(*args, **kwargs))


def _name_of_entry(entry: Any, owner: Any) -> str | None:
    handler = getattr(entry, "handler", None)
    label = handler.__qualname__ if handler else entry.pattern_name or ""
    if not label and owner is freezing_patterns.pass_patterns[0]:
        return "concat_linear"
    renamed = (name for expression, name in RENAMED.items() if re.match(expression, label))
    return label if label in PASSES else next(renamed, None)


def _watch_entry(entry: Any, name: str | None) -> None:
    check, apply = entry.extra_check, entry.apply
    needs_codegen = isinstance(entry, pattern_matcher.LoweringPatternEntry)

    def watched_check(match: Any) -> Any:
        watch = _Current.watch
        if watch.depth:
            return check(match)
        if (name and not watch.allows(name)) or (needs_codegen and not watch.allows("codegen")):
            return False
        with watch.inside(name):
            return check(match)

    def watched_apply(match: Any, fx_graph: Any, node: Any) -> None:
        if name:
            _run_pass(name, fx_graph, lambda: apply(match, fx_graph, node))
        else:
            with _Current.watch.inside(None):
                apply(match, fx_graph, node)

    entry.extra_check, entry.apply = watched_check, watched_apply


def _apply_patterns(original: Any, patterns: Any, subject: Any) -> Any:
    """Entries are registered when first needed, so they are wrapped just before they are used."""
    for entries in patterns.patterns.values():
        for entry in entries:
            if "apply" not in vars(entry):
                _watch_entry(entry, _name_of_entry(entry, patterns))
    return original(patterns, subject)


def _unwatched(original: Any, *args: Any, **kwargs: Any) -> Any:
    with _Current.watch.inside(None):
        return original(*args, **kwargs)


def _batch_fusion(original: Any, fx_graph: Any, rule: Any) -> Any:
    rules = group_batch_fusion.PRE_GRAD_FUSIONS | group_batch_fusion.POST_GRAD_FUSIONS
    name = next(name for name, kind in rules.items() if type(rule) is kind)
    return _graph_pass(name, original, fx_graph, rule) if name in PASSES else original(fx_graph, rule)


def _decide_layout(original: Any, *args: Any, **kwargs: Any) -> bool:
    if not original(*args, **kwargs) or not _Current.watch.allows("layout_optimization"):
        return False
    _Current.watch.fire("layout_optimization")
    return True


def _fuse_loops(original: Any, owner: Any, nodes: list[Any]) -> list[Any]:
    watch = _Current.watch
    fused: list[Any] = original(owner, nodes) if watch.switch("loop_fusion") else nodes
    if len(fused) < len(nodes):
        watch.fire("loop_fusion")
    return fused


def note_kernel(source: str) -> None:
    for name, sign in (("inplace_buffers", "in_out_ptr"), ("vectorization", "at::vec::")):
        if sign in source and name not in _Current.watch.disabled:
            _Current.watch.fire(name)


def install() -> None:
    functions = {
        "sink_cat_after_pointwise": (pre_grad, "sink_cat_after_pointwise"),
        "remove_noop_ops": (post_grad, "remove_noop_ops"),
        "constant_fold_uniform_value": (joint_graph, "constant_fold_uniform_value"),
        "reorder_for_locality": (post_grad, "reorder_for_locality"),
        "reinplace": (post_grad, "reinplace_inplaceable_ops"),
    }
    for name, (module, function) in functions.items():
        _wrap(module, function)(partial(_graph_pass, name))
    for module in (pre_grad, joint_graph, freezing_patterns, post_grad):
        _wrap(module, "lazy_init")(_unwatched)
    _wrap(pattern_matcher.PatternMatcherPass, "apply")(_apply_patterns)
    _wrap(group_batch_fusion, "apply_group_batch_fusion")(_batch_fusion)
    _wrap(scheduler.Scheduler, "fuse_nodes")(_fuse_loops)
    graph.GraphLowering.decide_layout_opt = staticmethod(partial(_decide_layout, graph.GraphLowering.decide_layout_opt))


def _without_codegen(module: Any, inputs: Any, is_inference: bool = False, **_: Any) -> Any:
    """Inductor's last steps before it lowers a graph. Eager mode then runs that graph."""
    post_grad.view_to_reshape(module)
    with torch._inductor.virtualized.V.set_fake_mode(compile_fx.fake_tensor_prop(module, inputs)):
        compile_fx._recursive_post_grad_passes(module, is_inference=is_inference)
    module.recompile()
    return torch._functorch.aot_autograd.make_boxed_func(module.forward)


def _lower(module: Any, inputs: Any, **options: Any) -> Any:
    watch = _Current.watch
    if not watch.allows("codegen"):
        return _without_codegen(module, inputs, **options)
    watch.fire("codegen")
    settings = {"inplace_buffers": False} if not watch.switch("inplace_buffers") else {}
    with torch._inductor.config.patch(settings | ({"cpp.simdlen": 1} if not watch.switch("vectorization") else {})):
        return compile_fx.compile_fx_inner(module, inputs, **options)


def backend(module: Any, inputs: Any) -> Any:
    """Inductor as a backend of torch.compile, up to the first stage that is off."""
    watch = _Current.watch
    if not watch.allows("decompositions"):
        return compile_fx.run_pre_grad_passes(module, inputs).forward
    watch.fire("decompositions")
    freezes = torch._inductor.config.freezing and watch.allows("freezing")
    if freezes:
        watch.fire("freezing")
    with torch._inductor.config.patch(freezing=freezes):
        return compile_fx.compile_fx(module, inputs, inner_compile=_lower)
