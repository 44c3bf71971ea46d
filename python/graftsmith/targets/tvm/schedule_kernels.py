"""Describes a TIR kernel for `tune`: its blocks, their axes, what they read and write, and what they compute."""

from collections import Counter
from typing import Any

import tvm
import tvm_ffi
from tvm import tirx

from graftsmith_worker import Header, Unsupported

SPATIAL, REDUCTION = tirx.IterVar.DataPar, tirx.IterVar.CommReduce
OPERATIONS = {"Add": "adds", "Sub": "adds", "Min": "adds", "Max": "adds", "Cast": "adds", "Mul": "multiplies"}
OPERATIONS |= dict.fromkeys(("Div", "Mod", "FloorDiv", "FloorMod"), "divisions")
INSTRUCTIONS = {"if_then_else": "branches", "sqrt": "divisions", "rsqrt": "divisions"}
INSTRUCTIONS |= dict.fromkeys(("fabs", "floor", "ceil", "round", "nearbyint", "trunc", "isnan"), "adds")


def _size(extent: Any) -> int:
    if not isinstance(extent, tirx.IntImm) or extent.value < 1:
        raise Unsupported("a size is 0, or depends on the data")
    return int(extent.value)


class _Block:
    def __init__(self, block: Any, buffers: list[Any]) -> None:
        self.block, self.buffers = block, buffers
        self.variables = [axis.var for axis in block.iter_vars]
        self.counts: Counter[str] = Counter()
        self.reads: list[Header] = []
        self.writes: list[Header] = []

    def access(self, buffer: Any, indices: Any) -> Header:
        """An index that is not linear in the axes gets the factor 1 for each axis in it."""
        factors, regular = [], True
        for index in indices:
            linear = list(tvm.sym.detect_linear_equation(index, self.variables))
            if linear and all(isinstance(factor, tirx.IntImm) for factor in linear):
                factors.append([abs(factor.value) for factor in linear[:-1]])
                continue
            used: list[Any] = []
            tvm_ffi.structural_walk(index, (tirx.Var, used.append))
            factors.append([int(any(map(variable.same_as, used))) for variable in self.variables])
            regular = False
        number = next((n for n, known in enumerate(self.buffers) if known.same_as(buffer)), None)
        if number is None:
            raise Unsupported("a block has buffers of its own")
        return {"buffer": number, "factors": factors, "regular": regular}

    def load(self, load: Any) -> Any:
        """An accumulator is not listed as read."""
        for position, region in enumerate(self.block.reads):
            if region.source.same_as(load.source) and not any(w.source.same_as(load.source) for w in self.block.writes):
                access = self.access(load.source, load.indices) | {"position": position}
                self.reads += [] if access in self.reads else [access]
        tvm_ffi.structural_walk(load.indices, (tvm.ir.TensorLoad, self.load), order="pre")
        return tvm_ffi.WalkResult.SKIP

    def visit(self, node: Any) -> Any:
        if isinstance(node, tvm.ir.TensorLoad):
            return self.load(node)
        if isinstance(node, tirx.BufferStore):
            self.writes.append(self.access(node.buffer, node.indices))
            tvm_ffi.structural_walk(node.value, self.visit, order="pre")
            return tvm_ffi.WalkResult.SKIP
        if isinstance(node, tirx.For | tirx.While | tvm.s_tir.SBlock):
            raise Unsupported("a block has loops of its own")
        if isinstance(node, tvm.ir.Call):
            self.counts[INSTRUCTIONS.get(getattr(node.op, "name", "").rpartition(".")[2], "calls")] += 1
        elif type(node).__name__ in OPERATIONS:
            self.counts[OPERATIONS[type(node).__name__]] += 1
        elif isinstance(node, tirx.Select):
            self.counts["adds"] += 2
        return None


def _describe_nest(statement: Any, buffers: list[Any]) -> Header:
    loops = []
    while isinstance(statement, tirx.For):
        loops.append(_size(statement.extent))
        statement = statement.body
    if not isinstance(statement, tvm.s_tir.SBlockRealize):
        raise Unsupported("it is not a sequence of perfect loop nests")
    block = _Block(statement.block, buffers)
    kinds = [axis.iter_type for axis in statement.block.iter_vars]
    extents = [_size(axis.dom.extent) for axis in statement.block.iter_vars]
    if loops != extents or kinds != [SPATIAL] * kinds.count(SPATIAL) + [REDUCTION] * kinds.count(REDUCTION):
        raise Unsupported("its loops are not spatial axes followed by reductions")
    tvm_ffi.structural_walk(statement.block.body, block.visit, order="pre")
    if not block.writes:
        raise Unsupported("a block calls a library")
    about = {"name": str(statement.block.name_hint), "extents": extents, "spatial": kinds.count(SPATIAL)}
    return about | {"reads": block.reads, "writes": block.writes, "operations": block.counts}


def _root(function: Any) -> Any:
    if not isinstance(function.body, tvm.s_tir.SBlockRealize) or function.body.block.iter_vars:
        raise Unsupported("it has no loops to schedule")
    return function.body.block


def describe(function: Any) -> Header:
    """Raises `Unsupported`, with the reason, for a kernel that is anything but loops around stores."""
    root = _root(function)
    parameters = [parameter for parameter in function.params if isinstance(parameter.ty, tirx.BufferType)]
    buffers = [*parameters, *root.alloc_buffers]
    nests = root.body.seq if isinstance(root.body, tirx.SeqStmt) else [root.body]
    return {
        "buffers": [
            {
                "shape": [_size(size) for size in buffer.shape],
                "dtype": str(buffer.dtype),
                "external": n < len(parameters),
            }
            | {"bytes": tvm.DataType(str(buffer.dtype)).itemsize}
            for n, buffer in enumerate(buffers)
        ],
        "blocks": [_describe_nest(nest, buffers) for nest in nests],
    }


def output_positions(function: Any) -> list[int]:
    stored: list[Any] = []
    tvm_ffi.structural_walk(function.body, (tirx.BufferStore, lambda store: stored.append(store.buffer)))
    return [position for position, parameter in enumerate(function.params) if any(map(parameter.same_as, stored))]
