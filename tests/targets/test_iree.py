"""The IREE target, on the real compiler. A compilation takes about a second, so the models are few and small."""

import re
import subprocess
from tempfile import mkdtemp

import pytest

HEADER = '<ir_version: 10, opset_import: ["" : 21]>\n'
SEED = HEADER + "seed (float[2, 3, 4] x) => (float[2, 3, 4] y) { h = Neg(x) y = Abs(h) }"
CONCAT = """
pattern concat (float[A, B, C] a, float[A, D, C] b) => (y)
  triggers iree.DecomposeConcat
  when A > 1
{ y = Concat <axis = 1> (a, b) }
"""


@pytest.fixture
def target(iree):
    return ["--target", "iree", "--python", iree]


@pytest.fixture
def in_iree(iree, root):
    """Runs code in IREE's interpreter, with the worker's modules at hand."""

    def run(code, *arguments, status=0):
        done = subprocess.run([iree, "-B", "-c", code, *arguments], cwd=root / "python", capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    return run


def test_short_campaign(graftsmith, target, write, tmp_path):
    files = ["--corpus", write("seed.gs", SEED), "--patterns", write("lib.gs", CONCAT)]
    report = graftsmith.json("run", *target, *files, "--near-misses", 0, "-n", 1, "-o", tmp_path / "campaign")
    assert report["results"] == {"ok": 1}
    assert report["passes"]["DecomposeConcat"] == 1
    assert "OpPipelineAdaptor" not in report["passes"]


def test_check_sees_the_pass_fire(graftsmith, target, write):
    [row] = graftsmith.json("check", write("lib.gs", CONCAT), *target, "--instances", 1)["target"]["patterns"]
    assert (row["status"], row["fired"]) == ("fires", 1)


def test_what_iree_lacks_is_no_finding(graftsmith, target, write):
    model = write("m.gs", HEADER + "g (float[3] a, float[2, 3, 4] b) => (float[2, 4] y) { y = MatMul(a, b) }")
    result = graftsmith.json("replay", model, *target, status=3)
    assert result["verdict"] == "invalid"
    assert "failed to legalize operation 'torch.aten.matmul'" in result["detail"]


def test_gen_keeps_to_the_kernels_and_corners(graftsmith, target, write, tmp_path):
    def gen(inputs, body):
        files = [
            "--patterns",
            write("p.gs", f"pattern p ({inputs}) => (y) {{ y = {body} }}"),
            "--corpus",
            write("s.gs", SEED),
        ]
        return graftsmith("gen", *target, *files, "-n", 1, "-o", mkdtemp(dir=tmp_path), status=(0, 2)).returncode == 0

    assert gen("float[S...] x", "Tanh(x)")
    assert not gen("double[S...] x", "Tanh(x)")
    assert gen("float[A, B, C] x, const int64[1] axes = [1]", "ReduceSum(x, axes)")
    assert not gen("float[A, B, C] x, int64[1] axes = [1]", "ReduceSum(x, axes)")


def test_convert_writes_mlir(graftsmith, iree, write, tmp_path):
    graftsmith("convert", write("seed.gs", SEED), "-o", tmp_path / "seed.mlir", "--python", iree)
    assert re.findall(r'"onnx\.(\w+)"', (tmp_path / "seed.mlir").read_text()) == ["Neg", "Abs"]

    model = write("open.gs", HEADER + "g (float[6] x, int64[N] shape) => (y) { y = Reshape(x, shape) }")
    errors = graftsmith("convert", model, "-o", tmp_path / "open.mlir", "--python", iree, status=2).stderr
    assert "open.gs: error: cannot be written as .mlir: IREE's importer needs the rank of 'y'" in errors
    assert not (tmp_path / "open.mlir").exists()


WORKER = """
import sys, numpy as np, onnx.parser
from graftsmith.targets.iree import switches as iree_switches, worker as iree_worker
from graftsmith_worker import Job, Tensor, Unsupported

def job(inputs=(), optimise=False, config={}, disabled=[]):
    model = onnx.parser.parse_model(sys.argv[1]).SerializeToString()
    return Job(model, list(inputs), optimise, config, disabled, False, [], False)
"""


def test_outputs_have_their_values_and_dtypes(in_iree):
    text = """g (uint8[2] a, double b) => (uint8[2] s, bool[2] less, double d) <uint8 c = {100}>
    { s = Add(a, c) less = Less(a, c) d = Mul(b, b) }"""
    code = """
inputs = [Tensor.of("b", np.array(1 + 2**-30)), Tensor.of("a", np.uint8([1, 150]))]
print([(t.name, t.dtype, t.array().tolist()) for t in iree_worker.Iree().compile(job(inputs))()])"""
    expected = [("s", "uint8", [101, 250]), ("less", "bool", [True, False]), ("d", "double", (1 + 2**-30) ** 2)]
    assert in_iree(WORKER + code, HEADER + text).stdout == f"{expected}\n"


def test_a_pass_that_is_switched_off_does_not_fire(in_iree):
    text = "g (float[4, 3] a, float[4, 5] b) => (float[3, 5] y) { t = Transpose(a) y = MatMul(t, b) }"
    code = """
for disabled in ([], ["PropagateLinalgTranspose"]):
    watched = job(optimise=True, disabled=disabled)
    watched.report_passes = True
    iree_worker.Iree().compile(watched)
    print("PropagateLinalgTranspose" in watched.fired)"""
    assert in_iree(WORKER + code, HEADER + text).stdout.split() == ["True", "False"]


def test_with_every_pass_off_the_optimised_module_is_the_unoptimised_one(in_iree):
    text = """g (float[4, 32] a, float[4, 5] b, float[32, 2] c) => (float[32, 7] y)
    { t = Transpose(a) p = MatMul(t, b) j = Concat <axis = 1> (p, c) y = Softmax <axis = 0> (j) }"""
    code = """
known = iree_worker.known_flags()
assert iree_switches.names(known, present=False) == []
for config in ({"iree-llvmcpu-embedded-linker-path": "sh"}, {"iree-opt-data-tilling": "true"}):
    try:
        iree_switches.flags_for(job(config=config), True, known)
    except Unsupported as error:
        print(error)
off = job(config={"iree-opt-data-tiling": "true"}, disabled=iree_switches.names(known, present=True))
mlir = iree_worker.import_model(off.model).mlir
sides = [iree_switches.flags_for(off, optimise, known) for optimise in (False, True)]
plain, optimised = (iree_worker.iree_compile(mlir, flags).stdout for flags in sides)
assert plain and plain == optimised"""
    assert in_iree(WORKER + code, HEADER + text).stdout.splitlines() == [
        "config 'iree-llvmcpu-embedded-linker-path' must be true, false, a whole number, or O0 to O3",
        "this iree-compile has no flag --iree-opt-data-tilling",
    ]


def test_a_crash_of_the_compiler_is_blamed_on_its_pass(graftsmith, target, root):
    model = root / "bugs/iree/tiled_broadcast_row.onnxtxt"
    result = graftsmith.json("replay", model, *target, "--config", "iree-opt-data-tiling=true", status=1)
    assert (result["verdict"], result["passes"]) == ("crash", ["SetEncoding"])


@pytest.mark.parametrize(("disabled", "status"), [([], 1), (["SetEncoding"], 0)])
def test_the_reproducer_stands_alone_and_fails_while_the_bug_lives(in_iree, iree, root, write, disabled, status):
    code = f"""
inputs = [Tensor.of(name, np.ones((rows, 4), np.float32)) for name, rows in (("x", 1), ("v", 4), ("w", 4))]
print(iree_worker.Iree().reproducer(job(inputs, True, {{"iree-opt-data-tiling": "true"}}, {disabled}), {{}}))"""
    script = in_iree(WORKER + code, (root / "bugs/iree/tiled_broadcast_row.onnxtxt").read_text()).stdout
    done = subprocess.run([iree, "-I", write("repro.py", script)], capture_output=True, text=True)
    assert "unoptimised: runs" in done.stdout
    assert (done.returncode, "iree-compile's status: -11" in done.stderr) == (status, bool(status))


def test_rules_are_tested_against_it(graftsmith, iree):
    options = ["--op", "Not", "--max-rank", 1, "--threads", 1]
    done = graftsmith("rules", "test", "--against", "iree", "--python", iree, *options, status=1)
    assert "accepts invalid: input 0 cannot have this dtype" in done.stdout  # IREE negates floats too.
    assert re.search(r"iree .*: [1-9]\d* cases .* 1 new disagreements", done.stdout)
