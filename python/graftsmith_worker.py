"""The worker's side of the protocol (docs/reference/workers.md). Subclass `Worker`, and pass an instance to `serve`."""

from __future__ import annotations

import ctypes
import gc
import json
import os
import resource
import shlex
import signal
import stat
import struct
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from types import ModuleType
from typing import Any, BinaryIO

PROTOCOL = 1
CHANNEL = 3
PR_SET_PDEATHSIG = 1
CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)
DEVICE = os.environ.get("GRAFTSMITH_DEVICE", "cpu")  # "cuda" with --gpus: the one device that is visible
SANITIZER = os.environ.get("GRAFTSMITH_SANITIZER")  # Under one, memory pools hide what it looks for.
CUSTOM_OPS = os.environ.get("GRAFTSMITH_CUSTOM_OPS", "").splitlines()  # the libraries of --custom-ops
RENEW = 75  # the exit status with which a worker asks its parent for a fresh copy
Header = dict[str, Any]
ENCODER, DECODER = json.JSONEncoder(ensure_ascii=False, check_circular=False), json.JSONDecoder()

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
# ONNX's names for the dtypes that NumPy has, with NumPy's.
NUMPY_DTYPES = {"float": "float32", "double": "float64", "string": "object"} | {
    name: name for name in ("float16", "bool", "complex64", "complex128", *INTEGERS)
}
PACKED_BITS = {"int4": 4, "uint4": 4, "float4e2m1": 4, "int2": 2, "uint2": 2, "float6e2m3": 6, "float6e3m2": 6}


class Unsupported(Exception):
    """The compiler says that it lacks something. This is never a finding."""


class InvalidResult(Exception):
    """The model that the optimiser made is not valid. This is a finding."""

    flaw = "invalid"


class ChangedInterface(InvalidResult):
    """The model that the optimiser made has other inputs or outputs than the one that it was given."""

    flaw = "interface"


@cache
def _numpy() -> ModuleType:
    import numpy  # Not at the top, so that `needs` works in an interpreter that has nothing installed.

    return numpy


@cache
def _onnx_dtype(dtype: Any) -> str:
    if dtype.kind in "OUS":
        return "string"
    name: str = dtype.name.replace("_", "")
    if name.startswith(("float4e", "float6e")):
        return name.removesuffix("fn")
    return {"float32": "float", "float64": "double", "float8e8m0fnu": "float8e8m0"}.get(name, name)


def _packed(data: bytes, bits: int) -> bytes:
    """From one element a byte to a stream of bits, the first in the lowest."""
    np = _numpy()
    each = np.unpackbits(np.frombuffer(data, np.uint8)[:, None], axis=1, count=bits, bitorder="little")
    return bytes(np.packbits(each, bitorder="little"))


@dataclass
class Tensor:
    """`data` is laid out as ONNX's raw_data, or None for a type alone, whose unknown dimensions are -1."""

    name: str
    dtype: str
    shape: Sequence[int]
    data: bytes | None = None

    @staticmethod
    def of(name: str, array: Any) -> Tensor:
        """From a NumPy array, which may have one of the dtypes of ml_dtypes."""
        dtype = _onnx_dtype(array.dtype)
        if dtype in PACKED_BITS:
            return Tensor(name, dtype, array.shape, _packed(array.tobytes(), PACKED_BITS[dtype]))
        if dtype != "string":
            return Tensor(name, dtype, array.shape, array.tobytes())
        items = (item if isinstance(item, bytes) else item.encode(errors="surrogateescape") for item in array.flat)
        return Tensor(name, dtype, array.shape, b"".join(struct.pack("<I", len(item)) + item for item in items))

    def array(self) -> Any:
        """As a new NumPy array."""
        np = _numpy()
        if self.data is None or self.dtype not in NUMPY_DTYPES:
            raise Unsupported(f"NumPy cannot hold the {self.dtype} tensor '{self.name}'")
        if self.dtype != "string":
            return np.ndarray(self.shape, NUMPY_DTYPES[self.dtype], self.data).copy()
        items, at = [], 0
        while at < len(self.data):
            end = at + 4 + struct.unpack_from("<I", self.data, at)[0]
            items.append(self.data[at + 4 : end].decode(errors="surrogateescape"))
            at = end
        return np.array(items, object).reshape(self.shape)


def flatten(name: str, value: Any) -> list[Tensor]:
    """The tensors of an output that is an array, a sequence, a map or an empty optional."""
    np = _numpy()
    if type(value) is np.ndarray:
        return [Tensor.of(name, value)]
    if value is None:
        return []
    if isinstance(value, dict):
        value = [np.array(list(value)), np.array(list(value.values()))]
    if isinstance(value, list | tuple):
        return [tensor for index, item in enumerate(value) for tensor in flatten(f"{name}[{index}]", item)]
    return [Tensor.of(name, np.asarray(value))]


@dataclass
class Excuse:
    """Settings that switch off something that is lossy by design. Values that differ only without them are no bug."""

    reason: str
    operators: list[str]  # It is tried on models that have one of these,
    config: dict[str, str] = field(default_factory=dict)
    disabled: list[str] = field(default_factory=list)
    setting: str | None = None  # or on tests whose config has this key.


@dataclass
class Description:
    name: str
    version: str
    passes: list[str] = field(default_factory=list)  # in the order in which they run
    pass_groups: list[str] = field(default_factory=list)  # blamed only when no pass is
    absent_passes: list[str] = field(default_factory=list)  # known, but not in this version or on this machine
    oldest_opset: int = 7
    newest_opset: int = 21
    newest_ir_version: int = 10
    declarations: str = ""  # `kernel` and `corner` declarations; with no kernel at all, every operator is supported
    excuses: list[Excuse] = field(default_factory=list)
    opt_ins: dict[str, str] = field(default_factory=dict)  # config that switches on passes which are off by default
    device: str = "cpu"  # DEVICE, if the worker honours it


@dataclass
class Check:
    """What a reproducer must check, beyond what its tolerances say."""

    allowed: list[Tensor] = field(default_factory=list)  # for each output, how far each element may be off
    unoptimised: bool = False  # it is the unoptimised run that is wrong,
    expected: list[Tensor] = field(default_factory=list)  # and these are the right outputs
    earlier: list[Tensor] = field(default_factory=list)  # inputs to run on first,
    earlier_runs: int = 0  # and how often
    watches_inputs: bool = False  # the failure is that the run changes one


@dataclass
class Job:
    """One model to compile. What compiling reads of the inputs tells which others the compilation can run on."""

    model: bytes
    inputs: list[Tensor]
    optimise: bool
    config: dict[str, str]
    disabled: list[str]
    report_passes: bool  # whether anybody reads `fired`
    asked: list[str]  # passes to report on even if that costs extra compilations
    every_pass: bool
    fired: list[str] = field(default_factory=list)  # the worker appends the passes that changed the model
    wants_model: bool = False  # whether anybody reads `optimised_model`
    optimised_model: bytes | None = None  # the worker sets it, as ONNX, if it can
    check: Check = field(default_factory=Check)  # for `reproducer`
    weights_folder: str | None = None  # where the external data of a model over 2 GB lies

    def __post_init__(self) -> None:
        self._inputs: list[Tensor]
        self._read: set[str] = set()
        self._fed: list[tuple[Tensor, Any]] = []

    def input_types(self) -> list[Tensor]:
        """The inputs without their data, for a compiler that needs fixed sizes."""
        self._read.add("types")
        return _types(self._inputs)

    def example_inputs(self) -> list[Tensor]:
        """For a compiler that traces the model on its first inputs. Its program must itself notice any others."""
        return self._inputs

    def feeds(self) -> dict[str, Any]:
        """The inputs as new NumPy arrays. A run must leave them as they are."""
        fed = [(tensor, tensor.array()) for tensor in self.inputs]
        self._fed += fed
        return {tensor.name: array for tensor, array in fed}


def _read_inputs(job: Job) -> list[Tensor]:
    job._read.add("values")
    return job._inputs


Job.inputs = property(_read_inputs, lambda job, tensors: setattr(job, "_inputs", tensors))  # type: ignore[assignment]


def _types(tensors: list[Tensor]) -> list[Tensor]:
    return [Tensor(tensor.name, tensor.dtype, tensor.shape) for tensor in tensors]


Program = Callable[[], list[Tensor]]


class Worker:
    seconds = 20.0  # the time limit of one job, unless the user sets another
    forks = False  # True if importing the compiler starts no thread: a crash then costs a fork, not a new interpreter
    reproduces_checks = False  # True if `reproducer` honours `job.check`; else it is asked only where it need not
    loads_external_data = False  # True if it honours `job.weights_folder`
    loads_custom_ops = False  # True if it honours CUSTOM_OPS
    pass_sources: Sequence[str] = ()  # the modules, packages or paths that --coverage measures by default

    def describe(self) -> Description:
        raise NotImplementedError

    def compile(self, job: Job) -> Program:
        """Return a function that runs the model on the job's inputs. An exception from either is the job's result.

        The function is called again for each further set of inputs. If `compile` itself reads them, it is too.
        """
        raise NotImplementedError

    def reproducer(self, job: Job, tolerances: dict[str, float]) -> str | None:
        """A script that fails while the job does, allowing each output its tolerance. `model.onnx` lies beside it."""
        return None

    def answer(self, request: Header, blobs: list[bytes]) -> tuple[Header, list[bytes]]:
        """The reply to a request that only this worker knows. An exception becomes its status, as for a job."""
        raise Unsupported(f"unknown request '{request['request']}'")


def cpu_seconds() -> float:
    """Of this process, and of the children that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def printed() -> str:
    """What this process has written to standard output and standard error during the current job."""
    return os.pread(2, os.fstat(2).st_size, 0).decode(errors="replace")


def forget_printed() -> None:
    os.ftruncate(2, 0)


@cache
def _channel() -> tuple[BinaryIO, BinaryIO]:
    """To read, and to write. A socket's own files would add several calls in Python to each message."""
    with suppress(OSError):
        if stat.S_ISSOCK(os.fstat(CHANNEL).st_mode):
            os.set_inheritable(CHANNEL, False)
            return open(CHANNEL, "rb", 1 << 18, closefd=False), open(CHANNEL, "wb", closefd=False)
    sys.exit(f"{sys.argv[0]} is a worker: give it to graftsmith with --target")


def _send(header: Header, blobs: Sequence[bytes] = ()) -> None:
    line, replies = ENCODER.encode(header | {"blobs": [*map(len, blobs)]}), _channel()[1]
    replies.write(b"".join([line.encode(errors="replace"), b"\n", *blobs]))
    replies.flush()


@contextmanager
def needs(packages: str, command: str | None = None) -> Iterator[None]:
    """Wrap the compiler's imports in this, so that a user who lacks it is told how to install it."""
    try:
        yield
    except ImportError as error:
        command = command or f"{shlex.quote(sys.executable)} -m pip install {packages}"
        _send({"protocol": PROTOCOL, "missing": str(error), "install": command})
        sys.exit(1)


def _files_in_use() -> list[str]:
    """The files and folders whose change could change the description."""
    standard = os.path.realpath(sysconfig.get_path("stdlib"))
    files = [vars(module).get("__file__") for module in list(sys.modules.values()) if hasattr(module, "__dict__")]
    paths = {os.path.realpath(file) for file in files if isinstance(file, str)}
    folders = {os.path.realpath(folder) for folder in sys.path if folder.endswith("-packages")}
    return sorted(path for path in paths | folders if "-packages" in path or not path.startswith(standard))


def _read_tensors(listed: list[Header], blobs: list[bytes]) -> list[Tensor]:
    return [Tensor(t["name"], t["dtype"], t["shape"], None if t["blob"] is None else blobs[t["blob"]]) for t in listed]


def read_job(request: Header, blobs: list[bytes]) -> Job:
    settings = ("optimise", "config", "disabled", "report_passes", "asked", "every_pass", "wants_model")
    inputs, folder = _read_tensors(request["inputs"], blobs), request.get("weights_folder")
    return Job(blobs[0], inputs, **{name: request[name] for name in settings}, weights_folder=folder)


def list_tensors(tensors: Sequence[Tensor], blobs: list[bytes] | None = None) -> tuple[list[Header], list[bytes]]:
    """The tensors as a reply lists them, and the blobs that the list points to, after any that there are."""
    blobs = [] if blobs is None else blobs
    listed = []
    for tensor in tensors:
        blob = None if tensor.data is None else len(blobs)
        listed.append({"name": tensor.name, "dtype": tensor.dtype, "shape": list(tensor.shape), "blob": blob})
        blobs += [] if tensor.data is None else [tensor.data]
    return listed, blobs


def _failure(error: Exception, status: str) -> Header:
    message = (str(error) or type(error).__name__).replace("\0", " ")
    if isinstance(error, InvalidResult):
        return {"status": "rejected", "message": message, "flaw": error.flaw}
    return {"status": "unsupported" if isinstance(error, Unsupported) else status, "message": message}


class _Compilation:
    """A compiled model, which runs on any inputs that differ only in what compiling did not read."""

    def __init__(self, worker: Worker, job: Job) -> None:
        self.job, self.inputs = job, job._inputs
        if job.weights_folder and not worker.loads_external_data:
            raise Unsupported("this worker takes no model over 2 GB")
        self.program = worker.compile(job)
        self.fixed = set(job._read)

    def run(self, inputs: list[Tensor], blobs: list[bytes]) -> Header | None:
        """None if these inputs need a compilation of their own."""
        job, same = self.job, inputs == self.inputs
        if not same and ("values" in self.fixed or ("types" in self.fixed and _types(inputs) != _types(self.inputs))):
            return None
        job._inputs, job._read = inputs, set()
        try:
            outputs = self.program()
        except Exception as error:
            return _failure(error, "failed")
        finally:
            fed, job._fed = job._fed, []
        if not same and "values" not in job._read:
            return None
        reply = {"status": "ran", "outputs": list_tensors(outputs, blobs)[0]}
        for tensor, array in fed:
            if tensor.dtype != "string" and array.tobytes() != tensor.data:
                reply["changed_input"] = tensor.name
        return reply


def _run(worker: Worker, request: Header, given: list[bytes]) -> tuple[Header, list[bytes]]:
    start, job = cpu_seconds(), read_job(request, given)
    blobs: list[bytes] = []
    reply: Header = {"status": "ran"}
    try:
        compiled = _Compilation(worker, job)
    except Exception as error:
        reply = _failure(error, "rejected")
    if reply["status"] == "ran" and not request["compile_only"]:
        reply = (compiled.run(compiled.inputs, blobs) or {}) | {"more": []}
        for listed in request["more_inputs"]:
            run = compiled.run(_read_tensors(listed, given), blobs)
            try:
                if run is None:
                    quiet = {"inputs": listed, "report_passes": False, "wants_model": False}
                    compiled = _Compilation(worker, read_job(request | quiet, given))
                    run = compiled.run(compiled.inputs, blobs)
            except Exception as error:
                run = _failure(error, "rejected")
            reply["more"].append(run)
    if job.wants_model and job.optimised_model is not None:
        reply["model"] = len(blobs)
        blobs.append(job.optimised_model)
    return reply | {"passes": job.fired, "seconds": cpu_seconds() - start}, blobs


def _reproducer(worker: Worker, request: Header, blobs: list[bytes]) -> str | None:
    job, check = read_job(request, blobs), request["check"]
    job.check = Check(
        **check | {name: _read_tensors(check[name], blobs) for name in ("allowed", "expected", "earlier")}
    )
    if not worker.reproduces_checks and (job.check.unoptimised or job.check.earlier or job.check.watches_inputs):
        return None
    try:
        return worker.reproducer(job, request["tolerances"])
    except Unsupported:
        return None


@cache
def _tracer(worker: Worker) -> Any:
    from graftsmith.worker.coverage import Tracer

    return Tracer(os.environ["GRAFTSMITH_COVER"].splitlines() or worker.pass_sources)


def _tracing(worker: Worker) -> AbstractContextManager[None]:
    with suppress(LookupError):  # The next request is for the coverage, and is told why there is none.
        return _tracer(worker).tracing()
    return nullcontext()


def _reply(worker: Worker, request: Header, blobs: list[bytes]) -> tuple[Header, list[bytes]]:
    if request["request"] == "run":
        if not request.get("trace"):
            return _run(worker, request, blobs)
        with _tracing(worker):
            return _run(worker, request, blobs)
    if request["request"] == "describe":
        return asdict(worker.describe()) | {"files": _files_in_use()}, []
    if request["request"] == "reproducer":
        return {"script": _reproducer(worker, request, blobs)}, []
    try:
        if request["request"] == "coverage":
            return _tracer(worker).news(request["totals"]), []
        if request["request"] == "write_counters":
            return _tracer(worker).write_counters(), []
        return worker.answer(request, blobs)
    except Exception as error:
        return _failure(error, "rejected"), []


def _fork_after_each_crash(greeting: Header) -> Header:
    """Return in a child, with the message that it owes. The parent only waits, and ends as its last child does."""
    message, parent = greeting, os.getpid()
    while child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if -code not in CRASHES and code != RENEW:
            if code < 0:
                os.kill(parent, signal.SIGKILL)
            os._exit(code)
        message = {"status": "forked"} if code == RENEW else {"status": "crashed", "signal": -code}
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)
    return message | {"pid": os.getpid()}


def _threads() -> int:
    return len(os.listdir("/proc/self/task"))


def serve(worker: Worker) -> None:
    """Answer requests until Graftsmith closes the channel."""
    if CUSTOM_OPS and not worker.loads_custom_ops:
        _send({"protocol": PROTOCOL, "missing": "this worker loads no --custom-ops"})
        return
    gc.freeze()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    greeting = {"protocol": PROTOCOL, "seconds": worker.seconds, "pid": os.getpid()}
    _send(_fork_after_each_crash(greeting) if worker.forks else greeting)
    requests, threads = _channel()[0], _threads()
    while line := requests.readline():
        request = DECODER.raw_decode(line.decode())[0]
        blobs = [*map(requests.read, request["blobs"])]
        if request["request"] == "checkpoint" and worker.forks and _threads() <= threads:
            _send(_fork_after_each_crash({"status": "forked"}))
        elif request["request"] == "renew" and worker.forks:
            os.execve("/bin/sh", ["sh", "-c", f"exit {RENEW}"], {})  # At a plain exit, valgrind searches for leaks.
        else:
            _send(*_reply(worker, request, blobs))
