"""Mutates the shipped rewrites, and judges the verdicts of `check` on ONNX Runtime.

A mutant differs if ONNX Runtime, unoptimised, gives other outputs for its two sides: on one of some instances with
random inputs, or on the counterexample. A dropped guard is named again if the guard that `check` names holds wherever
the dropped one does. The exit status is 1 if a mutant that differs is proved.
"""

import argparse
import json
import multiprocessing
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnxruntime
from measure import print_head, print_row
from shipped import Rewrite, shipped_rewrites

INSTANCES, DRAWS, NEWEST_OPSET = 16, 6, 25
SIBLINGS = [
    "Add Sub Mul Div Max Min",
    "Neg Abs Relu Identity Sign",
    "Sigmoid Tanh Softsign Softplus Erf Sin Cos Exp",
    "Floor Ceil Round",
    "Less Greater LessOrEqual GreaterOrEqual Equal",
    "And Or Xor",
    "ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2",
    "ArgMax ArgMin",
    "Softmax LogSoftmax",
    "MaxPool AveragePool",
    "QLinearAdd QLinearMul",
    "FastGelu QuickGelu",
]
AXES = r"(?:axis|axes|perm|trans\w+)"
NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
Feeds = dict[str, np.ndarray]


class Mutant(NamedTuple):
    kind: str
    name: str
    change: str
    text: str
    dropped: str = ""


def swaps(becomes: str) -> Iterator[tuple[re.Match, str]]:
    for match in re.finditer(r"(?<=[\w>] \(|\w\w\()(\w+), (\w+)(?=[,)])", becomes):
        yield match, f"{match[2]}, {match[1]}"
    for match in re.finditer(r"(?<== )([a-z]\w*) ([-/]) ([a-z]\w*)\b(?!\()", becomes):
        yield match, f"{match[3]} {match[2]} {match[1]}"


def constants(becomes: str) -> Iterator[tuple[re.Match, str]]:
    for match in re.finditer(rf"(?<![\w.]){NUMBER}(?![\w.])", becomes):
        before = becomes[: match.start()]
        if not re.search(rf"\b({AXES}|to) = [^=]*$|const \w+\[[^\]]*$", before):
            yield match, str(int(match[0]) + 1) if match[0].lstrip("-").isdigit() else str(2 * float(match[0]) + 0.25)


def axes(becomes: str) -> Iterator[tuple[re.Match, str]]:
    for match in re.finditer(rf"\b({AXES} = \[?)(-?\d+|@\w+)(?=[>\]]|, \w+ =)", becomes):
        yield match, match[1] + ("1" if match[2] == "0" else "0")
    for match in re.finditer(r"\b(perm = \[[\d, ]*)(\d+), (\d+)\]", becomes):
        yield match, f"{match[1]}{match[3]}, {match[2]}]"


def operators(becomes: str) -> Iterator[tuple[re.Match, str]]:
    for family in map(str.split, SIBLINGS):
        for match in re.finditer(rf"\b({'|'.join(family)})\b", becomes):
            yield match, family[(family.index(match[0]) + 1) % len(family)]
    for match in re.finditer(r"(?<= )[-+*/](?= )", becomes):
        yield match, {"+": "-", "-": "+", "*": "/", "/": "*"}[match[0]]


def mutants_of(rewrite: Rewrite) -> Iterator[Mutant]:
    yield Mutant("unchanged", rewrite.name, "", rewrite.text)
    kinds: dict[str, Callable] = {"operands": swaps, "constant": constants, "axis": axes, "operator": operators}
    for kind, changes in kinds.items():
        for match, new in changes(rewrite.becomes):
            changed = rewrite._replace(becomes=rewrite.becomes[: match.start()] + new + rewrite.becomes[match.end() :])
            if new != match[0]:
                yield Mutant(kind, rewrite.name, f"`{match[0]}` to `{new}` at {match.start()}", changed.text)
    for match in re.finditer(r"^  when (?!single_use|static|fresh)(.*)\n", rewrite.head, re.M):
        changed = rewrite._replace(head=rewrite.head[: match.start()] + rewrite.head[match.end() :])
        yield Mutant("guard", rewrite.name, f"without `{match[1]}`", changed.text, match[1])


def session_of(path: Path) -> onnxruntime.InferenceSession:
    model = onnx.load(path)
    for opset in model.opset_import:
        opset.version = min(opset.version, NEWEST_OPSET)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def draw(value: onnx.ValueInfoProto, bounds: list[float | None], scale: float, rng: np.random.Generator) -> np.ndarray:
    dtype = onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
    shape = [dim.dim_value for dim in value.type.tensor_type.shape.dim]
    least = 0 if dtype.kind in "ub" else -scale
    low = bounds[0] if bounds[0] is not None else least + min(0, bounds[1] or 0)
    high = bounds[1] if bounds[1] is not None else 1 if dtype.kind == "b" else scale + max(0, low)
    if dtype.kind in "iub":
        return np.asarray(
            rng.integers(int(np.ceil(max(low, 0) if dtype.kind != "i" else low)), int(high) + 1, shape), dtype
        )
    return np.asarray(rng.uniform(low, high, shape), dtype)


def feeds_of(folder: Path) -> list[Feeds]:
    if (folder / "test_data_set_0").exists():
        tensors = map(onnx.load_tensor, (folder / "test_data_set_0").iterdir())
        return [{tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors}]
    ranges, rng = json.loads((folder / "instance.json").read_text())["ranges"], np.random.default_rng(0)
    inputs = onnx.load(folder / "before.onnx").graph.input
    return [
        {value.name: draw(value, ranges.get(value.name, [None, None]), (1, 3, 9)[i % 3], rng) for value in inputs}
        for i in range(DRAWS)
    ]


def nudged(feeds: Feeds) -> Feeds:
    """Each float moves by a unit or two in its last place, to show how far rounding alone can move an output."""
    rng = np.random.default_rng(0)
    return {
        name: np.asarray(x * (1 + np.finfo(x.dtype).eps * rng.choice([-1, 1], x.shape)), x.dtype)
        if x.dtype.kind == "f"
        else x
        for name, x in feeds.items()
    }


def differ(a: np.ndarray, b: np.ndarray, near_a: np.ndarray) -> bool:
    if a.shape != b.shape or a.dtype != b.dtype or a.dtype.kind != "f":
        return a.dtype != b.dtype or not np.array_equal(a, b)
    defined = np.isfinite(a) & np.isfinite(near_a)  # Where only the second side is not finite, the rewrite is wrong.
    a, b, near_a = a[defined], b[defined], near_a[defined]
    slack = 16 * (np.finfo(a.dtype).eps * np.abs(a).max(initial=1) + np.abs(near_a - a).max(initial=0))
    return not np.allclose(a, b, rtol=0, atol=slack)


def parts(folder: Path) -> bool | None:
    """Whether the two models in the folder differ. None if ONNX Runtime cannot tell."""
    try:
        before, after, all_feeds = (
            session_of(folder / "before.onnx"),
            session_of(folder / "after.onnx"),
            feeds_of(folder),
        )
    except Exception:  # mostly a dtype without a kernel
        return None
    answers = []
    for feeds in all_feeds:
        try:
            first = before.run(None, feeds)
            near = first if folder.name == "counterexample" else before.run(None, nudged(feeds))
        except Exception:
            continue
        try:
            second = after.run(None, feeds)
        except Exception:
            return True
        answers.append(any(map(differ, first, second, near)))
    return any(answers) if answers else None


def judge(folders: list[Path]) -> bool | None:
    """In a process of its own, since a wrong model may crash ONNX Runtime."""

    def answer() -> None:
        answers = [parts(folder) for folder in folders]
        sys.exit(10 if any(answers) else 11 if False in answers else 12)

    child = multiprocessing.get_context("fork").Process(target=answer)
    child.start()
    child.join()
    return {10: True, 11: False}.get(child.exitcode or 0)


def check(binary: str, text: str, folder: Path, *options: object) -> dict[str, Any] | None:
    """None if the text is no pattern."""
    (folder / "mutant.gs").write_text(text)
    command = [binary, "check", str(folder / "mutant.gs"), "--json", *map(str, options)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1, 2, 3):
        sys.exit(f"check failed on\n{text}\n{done.stderr}")
    return None if done.returncode == 2 else json.loads(done.stdout)["patterns"][0]


def follows(binary: str, mutant: Mutant, guard: str, folder: Path) -> bool:
    """Whether no instance with the dropped guard breaks the one that was named."""
    text = mutant.text.replace("\n{", f"\n  when {mutant.dropped}\n  when !({guard})\n{{", 1)
    entry = guard == mutant.dropped or check(binary, text, folder, "--types-only")
    return entry is True or (bool(entry) and "meets every `when`" in str(entry))


def outcomes(binary: str, mutant: Mutant, folder: Path) -> Iterator[str]:
    entry = check(binary, mutant.text, folder, "-o", folder / "out", "--examples", INSTANCES)
    if not entry or entry["verdict"] == "approximate":
        return
    yield "mutants"
    if entry["types"] == "refuted":
        yield "wrong types"
    else:
        shown = judge(list(folder.glob("out/*/counterexample")))
        differs = shown or judge(list(folder.glob("out/*/[0-9]*")))
        if differs:
            yield from ("differ", f"differ, {entry['verdict']}")
        if entry["verdict"] == "refuted" and not shown:
            yield "refuted, not run" if shown is None else "refuted, not confirmed"
    if mutant.dropped and entry["verdict"] == "refuted":
        yield "guards needed"
        named = any(follows(binary, mutant, guard, folder) for guard in entry["guards"])
        yield "guards named again" if named else f"guard missed, named {entry['guards']}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--names", default="", help="a regular expression that picks rewrites")
    parser.add_argument("--kinds", default="operands,constant,axis,operator,guard", help="`unchanged` is one too")
    parser.add_argument("-n", type=int, default=100, help="mutants of each kind")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    by_kind = defaultdict(list)
    for rewrite in shipped_rewrites(options.names):
        for mutant in mutants_of(rewrite):
            by_kind[mutant.kind].append(mutant)
    columns = ["mutants", "wrong types", "differ", "differ, refuted", "differ, undecided", "differ, proved"]
    columns += ["refuted, not confirmed", "refuted, not run", "guards needed", "guards named again"]
    counts: dict[str, Counter] = defaultdict(Counter)
    for kind in options.kinds.split(","):
        # A common change, such as one to the Neg that many patterns end with, must not crowd out the others.
        random.Random(options.seed).shuffle(by_kind[kind])
        seen: Counter = Counter()
        turns = {}
        for mutant in by_kind[kind]:
            change = mutant.change.partition(" at ")[0]
            seen[change] += 1
            turns[mutant] = seen[change]
        for mutant in sorted(by_kind[kind], key=turns.__getitem__)[: options.n]:
            with tempfile.TemporaryDirectory() as folder:
                for outcome in outcomes(options.binary, mutant, Path(folder)):
                    counts[kind][outcome] += 1
                    if outcome not in (*columns[:4], *columns[-2:]):
                        print(f"{mutant.name}, {mutant.change}: {outcome}", file=sys.stderr, flush=True)
    counts["all"] = sum(counts.values(), Counter())
    print_head("change", *columns)
    for kind, counted in counts.items():
        print_row(kind, *(counted[column] for column in columns))
    return int(counts["all"]["differ, proved"] > 0)


if __name__ == "__main__":
    sys.exit(main())
