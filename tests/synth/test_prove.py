"""`prove`: where a pattern fits a seed, or why it cannot."""

import pytest

HEADER = '<ir_version: 8, opset_import: ["" : 17]>\n'
DENSE = HEADER + "dense (float[N, 6] x, float[6, 4] w) => (y) { a = Neg(x) h = MatMul(a, w) y = Tanh(h) }"
CONV = "pattern conv (float[N, C, H, W] x, const float[F, C, 1, 1] w) => (y) { y = Conv(x, w) }"


@pytest.fixture
def prove(graftsmith, write):
    def run(pattern, seed, *flags, status=0):
        return graftsmith("prove", write("pattern.gs", pattern), write("seed.gs", seed), *flags, status=status)

    return run


@pytest.fixture
def fits(graftsmith, write):
    def run(pattern, seed, *flags):
        return graftsmith.json("prove", write("pattern.gs", pattern), write("seed.gs", seed), *flags)["patterns"][0]

    return run


def test_every_host_is_listed_and_no_size_is_pinned(fits):
    proof = fits("pattern abs (T[S...] x) => (y) { y = Abs(x) }", DENSE)
    assert proof["complete"]
    assert {fit["host"]["name"] for fit in proof["fits"]} == {"x", "w", "a", "h"}
    assert all(fit["strategy"] == "reuse" for fit in proof["fits"])
    assert all(not fit["pinned"] for fit in proof["fits"] if fit["host"]["name"] in "xah")


def test_a_constant_of_the_hosts_size_pins_it(fits):
    proof = fits("pattern rows (float[M, 4] x, const float[M, 4] c) => (y) require M >= 7 { y = Add(x, c) }", DENSE)
    assert [(fit["host"]["name"], fit["pinned"]) for fit in proof["fits"]] == [("h", {"N": 7})]


def test_another_type_fits_only_where_the_rest_accepts_it(fits, prove):
    widen = "pattern widen (float[2, K] x) => (y) { y = Concat <axis = 1> (x, x) }"
    seed = HEADER + "s (float[2, 3] x) => (y) <float[3] c = {1, 2, 3}> { a = Neg(x) b = Add(a, c) y = Tanh(b) }"
    proof = fits(widen, seed, "--no-adapters")
    assert {(fit["replaces"]["name"], fit["changes_type"]) for fit in proof["fits"]} == {("b", True)}
    errors = prove(widen, seed.replace("Tanh(b)", "Mul(b, c)"), "--no-adapters", status=1).stderr
    assert "the seed cannot use its result" in errors
    assert "seed.gs:2:" in errors


def test_adapters_are_the_fewest(fits):
    (fit,) = fits("pattern whole (int32[S...] x) => (y) { y = Abs(x) }", DENSE)["fits"]
    assert (fit["strategy"], fit["adapters_before"], fit["adapters_after"]) == ("adapt", ["Cast"], ["Cast"])
    (fit,) = fits(CONV, DENSE)["fits"]
    assert len(fit["adapters_before"] + fit["adapters_after"]) == 2


def test_a_refusal_names_the_conflict(prove):
    errors = prove(CONV, DENSE, "--no-adapters", status=1).stderr
    assert "pattern.gs:1:9: error: pattern 'conv' fits nowhere in the seed without adapters" in errors
    assert "on float[N, 6] 'x'" in errors
    assert "does not fit float[N, C, H, W]" in errors
    errors = prove(
        "pattern p (float[M, K] x) => (y)\n  when K > 9\n{ y = Abs(x) }", DENSE, "--no-adapters", status=1
    ).stderr
    assert "pattern.gs:2:" in errors
    assert "K > 9" in errors


def test_adapters_cannot_save_a_pattern_without_an_instance(prove):
    never = "pattern never (float[M, K] a, float[J, N] b) => (y) require J == K + 1 { y = MatMul(a, b) }"
    errors = prove(never, DENSE, status=1).stderr
    assert "it has no instance at opset 17" in errors
    assert "MatMul" in errors


def test_an_unknown_operator_is_undecided(prove):
    done = prove("pattern p (float[S...] x) => (y) { y = my.Mystery(x) }", DENSE, status=3)
    assert "p: undecided" in done.stdout
    assert "Mystery" in done.stderr


def test_the_seed_is_proved_first(prove):
    assert "the seed itself is refuted" in prove(CONV, DENSE.replace("[6, 4]", "[5, 4]"), status=1).stdout


def test_a_file_without_patterns_is_bad_input(prove):
    assert "pattern.gs: error: there is no pattern here" in prove(DENSE, DENSE, status=2).stderr


def test_the_shared_example(graftsmith, shared):
    paths = shared / "examples/patterns.gs", shared / "examples/seed.gs"
    proofs = graftsmith.json("prove", *paths)["patterns"]
    assert {proof["pattern"]: {fit["strategy"] for fit in proof["fits"]} for proof in proofs} == {
        "matmul_add": {"reuse"},
        "relu_clip": {"reuse"},
        "conv_relu": {"adapt"},
    }
    proofs = graftsmith.json("prove", *paths, "--no-adapters", status=1)["patterns"]
    assert [proof["verdict"] for proof in proofs] == ["proved", "proved", "refuted"]
