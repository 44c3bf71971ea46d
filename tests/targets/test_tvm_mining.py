"""Recording and mining a pytest suite for TVM, and Relax's rules against TVM itself."""

import json
import os
import re
import subprocess

SUITE = """
import os, signal
import tvm
from tvm import relax
from tvm.script import ir as I, relax as R

def test_that_crashes():
    os.kill(os.getpid(), signal.SIGSEGV)

def test_layout():
    @I.ir_module
    class Module:
        @R.function
        def main(x: R.Tensor(("n", 3, 8, 8), "float32"), w: R.Tensor((4, 3, 3, 3), "float32")):
            with R.dataflow():
                opaque = R.call_dps_packed("anything", (x,), R.Tensor((2, 3, 8, 8), "float32"))
                y = R.sum(R.nn.conv2d(opaque, w, strides=2), axis=[2])
                R.output(y)
            return y

    relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]})(Module)

def test_constants_alone():
    @I.ir_module
    class Module:
        @R.function(private=True)
        def pair():
            return (R.zeros([4], "float32"), R.ones([4], "float32"))

        @R.function
        def main():
            both = Module.pair()
            return both[1]

    tvm.transform.Sequential([relax.transform.Normalize(), relax.transform.InlinePrivateFunctions()])(Module)
"""

# Prints each operator of the table; and builds every model again from what was recorded of it.
ROUND_TRIP = """
import sys
import onnx.parser, tvm
from graftsmith.targets.tvm import export as tvm_export, module as tvm_module, ops as tvm_ops
print(*tvm_ops.OPERATORS)
module = tvm_module.build(onnx.parser.parse_model(sys.argv[1]), {}).module
(model,) = tvm_export.models(module)
tvm.ir.assert_structural_equal(tvm_module.build(model, {}).module, module)
"""
DEPARTURES = """
<ir_version: 8, opset_import: ["" : 17, "relax" : 1, "relax.nn" : 1]>
m (float[2, 4, 6, 6] x, float[4] g) => (float[] y)
{
  a = relax.clip <min = -1.0, max = 2.0> (x)
  b = relax.strided_slice <axes = [2], begin = [1], end = [5], strides = [2]> (a)
  c = relax.nn.max_pool2d <pool_size = [2, 2], padding = [1, 0, 0, 1], ceil_mode = 1> (b)
  d = relax.layout_transform <perm = [0, 2, 3, 1]> (c)
  e = relax.nn.layer_norm <axes = [-1], scale = 0> (d, g, g)
  t = relax.split <indices = [1], axis = 3> (e)
  f = relax.concat <axis = 3> (t)
  h = relax.triu <k = 1> (f)
  r = relax.arange <end = 4, dtype = 1> ()
  i = relax.add(h, r)
  j = relax.nn.attention <scale = 0.5> (i, i, i)
  y = relax.astype <dtype = 10> (j)
}
"""


def test_a_suite_is_recorded_and_mined(graftsmith, write, tmp_path, tvm):
    suite, out = write("suite/test_passes.py", SUITE), tmp_path / "out"
    options = ["--target", "tvm", "--python", tvm, "--samples", 2, "--instances", 2, "--json"]
    done = graftsmith("mine", suite, "-o", out, *options, cwd=suite.parent)
    # Now and then TVM's own handler of SIGSEGV aborts.
    assert re.search("test_that_crashes crashed with SIG(SEGV|ABRT)", done.stderr) and "2 passed" in done.stderr
    report = json.loads(done.stdout)
    assert [(found["pass"], found["granularity"], found["fired"]) for found in report["patterns"]] == [
        ("InlinePrivateFunctions", "subgraphs", 2),
        ("ConvertLayout", "blocks", 2),
        ("ConvertLayout", "subgraphs", 2),
    ]
    blocks, subgraphs = ((out / name).read_text() for name in ("blocks.gs", "subgraphs.gs"))
    assert re.findall(r"= (relax[.\w]+)", blocks) == ["relax.nn.conv2d"] and 'config "ConvertLayout" = "1"' in blocks
    assert "relax.sum" in subgraphs and "private." in subgraphs
    graftsmith("check", out / "blocks.gs", out / "subgraphs.gs")


def test_the_table_has_the_operators_of_the_rules_and_maps_them_back(root, tvm):
    environment = os.environ | {"PYTHONPATH": str(root / "python"), "PYTHONDONTWRITEBYTECODE": "1"}
    table = subprocess.check_output([tvm, "-c", ROUND_TRIP, DEPARTURES], env=environment, text=True).split()
    signatures = (root / "symexec/rules/relax/signatures.gs").read_text()
    described = set(re.findall(r"\brelax\.[.\w]+", signatures.partition("\n")[2]))
    forms = {f"relax.{name}" for name in ("alias", "closure", "match_cast", "tuple", "tuple_item")}
    assert set(table) == described - forms
    kernels = (root / "python/graftsmith/targets/tvm/declarations/relax.gs").read_text()
    named = {
        op for names in re.findall(r"^kernel ([^(]*)", kernels, re.MULTILINE) for op in re.findall(r"[.\w]+", names)
    }
    assert named == described - {"relax.ewise_fma", "relax.nn.pixel_shuffle"}


def test_rules_agree_with_relax_and_a_wrong_one_does_not(graftsmith, write, tvm):
    against = ["rules", "test", "--against", "tvm", "--python", tvm, "--inference", "--threads", 1]
    names = ["relax.nn.conv1d*", "relax.split", "relax.strided_slice", "relax.tuple_item", "relax.stack"]
    result = graftsmith.json(*against, *(word for op in names for word in ("--op", op)))
    assert result["operators"] == 6 and result["valid"] > 200
    wrong = write("my.gs", "rule relax.outer since 1 (T[M] a, T[N] b) => (T[N, M] y)\n")
    assert "other type" in {found["kind"] for found in graftsmith.json(*against, wrong, status=1)["disagreements"]}
