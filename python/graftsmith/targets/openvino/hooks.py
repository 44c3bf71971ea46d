"""Sees and switches off OpenVINO's transformations, for which a release has no setting.

Its libraries call some exported functions through their tables of imports. An entry there is pointed at a Python
function, which calls the real one. Only this process changes, never a file.
"""

import ctypes
import mmap
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

POINTER = ctypes.c_void_p
WORD = ctypes.sizeof(POINTER)
TYPE_INFO_SLOT = 3  # in a pass's table of virtual functions, after two destructors and set_pass_config
PARENT_FIELD = 2  # of a DiscreteTypeInfo, after its name and version
NEW_CONFIG = "_ZN2ov4pass10PassConfigC1Ev"
DISABLE = "_ZN2ov4pass10PassConfig7disableERKNS_16DiscreteTypeInfoE"
APPLY = "_ZN2ov4pass11MatcherPass5applyESt10shared_ptrINS_4NodeEE"
RUN_PASS = "_ZN2ov4pass7Manager8run_passERKSt10shared_ptrINS0_8PassBaseEERKS2_INS_5ModelEE"
REGISTER = "_ZN2ov4pass11MatcherPass16register_matcherERKSt10shared_ptrINS0_7pattern7MatcherEERKSt8functionIFbRS4_EE"
LIBC = ctypes.CDLL(None)


def _word(address: int) -> int:
    return POINTER.from_address(address).value or 0


def _type_name(info: int) -> str:
    return re.sub(r"\W", "_", ctypes.string_at(_word(info)).decode().rpartition("::")[2])


@cache
def _libraries() -> dict[str, int]:
    """The core and the CPU plugin, with the addresses at which they start."""
    maps = Path("/proc/self/maps").read_text()
    found = re.findall(r"^(\w+)-\w+ \S+ 0+ \S+ \S+ +(.*/libopenvino(?:_intel_cpu_plugin)?\.so[.\d]*)$", maps, re.M)
    return {path: int(start, 16) for start, path in reversed(found)}


@cache
def _entries() -> dict[int, list[int]]:
    """For the address of each imported function, the entries that hold it."""
    entries: dict[int, list[int]] = {}
    for path, start in _libraries().items():
        with open(path, "rb") as file:
            table: Any = ELFFile(file).get_section_by_name(".rela.plt")
            offsets = memoryview(table.data()).cast("Q")[::3]
        for entry in (start + offset for offset in offsets):
            entries.setdefault(_word(entry), []).append(entry)
    return entries


class Function:
    """An exported function whose arguments are all pointers."""

    def __init__(self, symbol: str, result: Any, arity: int) -> None:
        core = next(path for path in _libraries() if "plugin" not in Path(path).name)
        self.type = ctypes.CFUNCTYPE(result, *[POINTER] * arity)
        self.real = self.type((symbol, ctypes.CDLL(core)))
        self.entries = _entries().get(ctypes.cast(self.real, POINTER).value or 0, [])
        for entry in self.entries:
            LIBC.mprotect(POINTER(entry - entry % mmap.PAGESIZE), mmap.PAGESIZE, mmap.PROT_READ | mmap.PROT_WRITE)

    def point_at(self, function: Any) -> None:
        for entry in self.entries:
            POINTER.from_address(entry).value = ctypes.cast(function, POINTER).value

    @contextmanager
    def replaced(self, function: Callable[..., Any]) -> Iterator[None]:
        callback = self.type(function)
        self.point_at(callback)
        try:
            yield
        finally:
            self.point_at(self.real)


class Transformations:
    """Make it once the CPU plugin is loaded."""

    def __init__(self) -> None:
        self.new_config, self.disable = Function(NEW_CONFIG, None, 1), Function(DISABLE, None, 2)
        self.apply, self.run_pass = Function(APPLY, ctypes.c_bool, 2), Function(RUN_PASS, ctypes.c_bool, 3)
        self.register = Function(REGISTER, None, 3)
        self.names: dict[int, str] = {}  # by the table of virtual functions
        self.types: dict[str, set[int]] = {}  # the DiscreteTypeInfos of a name, in the order in which they were met
        self.groups: set[str] = set()  # those that run others

    def name(self, transformation: int) -> str:
        table = _word(transformation)
        if table not in self.names:
            info = ctypes.CFUNCTYPE(POINTER, POINTER)(_word(table + TYPE_INFO_SLOT * WORD))(transformation)
            name = self.names[table] = _type_name(info)
            self.types.setdefault(name, set()).add(info)
            while info:
                self.groups.update([name] if _type_name(info) == "GraphRewrite" else [])
                info = _word(info + PARENT_FIELD * WORD)
        return self.names[table]

    @contextmanager
    def switched_off(self, names: Iterable[str]) -> Iterator[None]:
        """Each new PassConfig starts with them disabled."""
        types = [info for name in names for info in self.types.get(name, ())]

        def new_config(config: int) -> None:
            self.new_config.real(config)
            for info in types:
                self.disable.real(config, info)

        with self.new_config.replaced(new_config):
            yield

    @contextmanager
    def watched(self) -> Iterator[list[str]]:
        """Those that report a change. A C++ exception cannot pass through Python: watch only what is known to work."""
        fired: list[str] = []
        running: list[str] = []
        real_apply = self.apply.real

        def apply(matcher: int, node: int) -> bool:
            changed = real_apply(matcher, node)
            if changed:
                fired.append(self.name(matcher))
            return bool(changed)

        def run_pass(manager: int, shared: int, model: int) -> bool:
            name, before = self.name(_word(shared)), len(fired)
            self.groups.update(running[-1:])
            running.append(name)
            changed = self.run_pass.real(manager, shared, model)
            running.pop()
            if changed and len(fired) == before:
                fired.append(name)
            return bool(changed)

        with self.apply.replaced(apply), self.run_pass.replaced(run_pass):
            yield fired

    def learn(self, compile_model: Callable[[], Any]) -> list[str]:
        """Meet every transformation of a compilation, and return those that report a change."""

        def register(matcher: int, pattern: int, callback: int) -> None:
            self.name(matcher)
            self.register.real(matcher, pattern, callback)

        with self.register.replaced(register), self.watched() as fired:
            compile_model()
        return fired
