"""MPI inside GDB: the `mpi` commands, and pretty-printers for handles.

    (gdb) source PREFIX/share/mpiq/mpiq-gdb.py

This file serves the plugin's callbacks from GDB. Querying and formatting are mpiq's own code, in
lib/mpiq/libmpiq_gdb.so.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import re
from collections.abc import Callable, Iterator
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

import gdb
import gdb.printing

# GDB leaves __file__ as it is when another script sources this one. Compiled code knows its file.
SCRIPT = Path((lambda: None).__code__.co_filename)
MODULE_DIRECTORY = SCRIPT.resolve().parents[2] / "lib" / "mpiq"
ALL, JSON, COLOUR, FORTRAN = 1, 2, 4, 8  # enum mpiq_gdb_flag

# ---- The structures of debugger_shim/plugin/debuggee.h ----


class CodePlace(ctypes.Structure):
    _fields_ = [("function", c_char * 256), ("location", c_char * 256)]


CALLS: list[tuple[str, Any]] = [
    ("read", CFUNCTYPE(c_bool, c_void_p, c_uint64, c_size_t, c_void_p)),
    ("find_symbol", CFUNCTYPE(c_bool, c_void_p, c_char_p, POINTER(c_uint64))),
    ("find_function", CFUNCTYPE(c_bool, c_void_p, c_char_p, POINTER(c_uint64))),
    ("find_type", CFUNCTYPE(c_void_p, c_void_p, c_char_p)),
    ("field_offset", CFUNCTYPE(c_int, c_void_p, c_void_p, c_char_p)),
    ("type_size", CFUNCTYPE(c_int, c_void_p, c_void_p)),
    ("describe_code", CFUNCTYPE(None, c_void_p, c_uint64, POINTER(CodePlace))),
]


class DebuggeeCalls(ctypes.Structure):
    _fields_ = CALLS


class Debuggee(ctypes.Structure):
    _fields_ = [
        ("calls", POINTER(DebuggeeCalls)),
        ("context", c_void_p),
        ("program", c_char_p),
        ("rank", c_int),
        ("pointer_size", c_int),
        ("long_size", c_int),
        ("big_endian", c_bool),
    ]


# ---- The module ----


def take_text(library: Any, pointer: int | None) -> str | None:
    if not pointer:
        return None
    text = ctypes.string_at(pointer).decode(errors="replace")
    library.mpiq_gdb_free(pointer)
    return text


@functools.cache
def module() -> Any:
    try:
        library = ctypes.PyDLL(str(MODULE_DIRECTORY / "libmpiq_gdb.so"))
    except OSError as error:
        raise gdb.GdbError(
            f"mpiq: {error}. Source mpiq-gdb.py from share/mpiq/ of an mpiq installation."
        ) from None
    for name, result, arguments in [
        ("load", c_void_p, [c_char_p]),
        ("kinds", c_void_p, []),
        ("query", c_void_p, [POINTER(Debuggee), c_int, c_char_p]),
        ("forget", None, [c_void_p]),
        ("find", c_void_p, [c_void_p, c_char_p, c_char_p, c_int]),
        ("line", c_void_p, [c_void_p]),
        ("report", c_void_p, [c_char_p, POINTER(c_void_p), c_size_t, c_int]),
        ("free", None, [c_void_p]),
    ]:
        function = getattr(library, f"mpiq_gdb_{name}")
        function.restype, function.argtypes = result, arguments
    plugin = bytes(MODULE_DIRECTORY / "libmpiq_dll.so")
    if failure := take_text(library, library.mpiq_gdb_load(plugin)):
        raise gdb.GdbError(f"mpiq: {failure}")
    return library


class Kind(NamedTuple):
    word: str
    c_type: str
    is_listed: bool


@functools.cache
def kinds() -> dict[str, Kind]:
    """The module's table of the kinds of handle, by their words."""
    rows = map(str.split, (take_text(module(), module().mpiq_gdb_kinds()) or "").splitlines())
    return {row[0]: Kind(row[0], row[1], row[2] == "1") for row in rows}


def listed_kinds() -> list[str]:
    return [kind.word for kind in kinds().values() if kind.is_listed]


# ---- One inferior, as the plugin sees it ----


def evaluate_in_c(expression: str) -> int:
    """A number, whatever the language of the selected frame."""
    command = f"with language c -- output/x (unsigned long long) {expression}"
    return int(re.findall(r"0x[0-9a-f]+", gdb.execute(command, to_string=True))[-1], 16)


def member_offset(structure: gdb.Type, name: str) -> int:
    if structure.code not in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
        return -1
    for field in structure.fields():
        inner = 0 if field.name == name else -1
        if not field.name:
            inner = member_offset(field.type.strip_typedefs(), name)
        if inner >= 0:
            return int(field.bitpos) // 8 + inner
    return -1


def function_at(address: int) -> str:
    with contextlib.suppress(RuntimeError):
        block = gdb.block_for_pc(address)
        while block and not (block.function and block.superblock.is_static):
            block = block.superblock
        if block:
            return str(block.function.print_name)
    found = re.match(
        r"(.+?)(?: \+ \d+)? in section", gdb.execute(f"info symbol {address}", to_string=True)
    )
    return found[1] if found else ""


class InferiorQuery:
    """What the plugin says of the selected inferior, which must be selected at each use."""

    # A status is decoded from GDB's copy of it, which may be in no memory or from an earlier stop.
    # The plugin is shown that copy in the first page, where no program has anything.
    COPY_ADDRESS = 0x100

    def __init__(self, subject: str) -> None:
        self.inferior = gdb.selected_inferior()
        self.types: list[gdb.Type] = []
        self.copy = b""
        self.failure: BaseException | None = None
        self.calls = DebuggeeCalls(*(kind(self.guarded(name)) for name, kind in CALLS))
        self.debuggee = Debuggee(
            calls=ctypes.pointer(self.calls),
            program=(self.inferior.progspace.filename or "").encode(errors="replace"),
            rank=-1,
            pointer_size=evaluate_in_c("sizeof(void *)"),
            long_size=evaluate_in_c("sizeof(long)"),
            big_endian="big endian" in gdb.execute("show endian", to_string=True),
        )
        self.handle = module().mpiq_gdb_query(self.debuggee, self.inferior.pid, subject.encode())
        if self.failure:
            self.close()
            raise self.failure

    def close(self) -> None:
        module().mpiq_gdb_forget(self.handle)

    def find(self, kind: str, value: gdb.Value, flags: int) -> str | None:
        """Looks for the object that a value stands for; None if it is there, or else why not."""
        plain = value.type.strip_typedefs()
        if plain.code == gdb.TYPE_CODE_REF:
            return self.find(kind, value.referenced_value(), flags)
        if plain.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_ARRAY) and kind == "status":
            byte = gdb.Value("x").type.target()  # under whatever name the language has
            content = value.cast(byte.array(plain.sizeof - 1))
            self.copy = bytes(int(content[i]) % 256 for i in range(plain.sizeof))
            return self.find_text(kind, hex(self.COPY_ADDRESS), flags)
        if plain.code == gdb.TYPE_CODE_STRUCT and [field.name for field in plain.fields()] == [
            "mpi_val"
        ]:
            return self.find(kind, value["mpi_val"], flags | FORTRAN)
        if plain.code not in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_INT):
            return f"a value of type {value.type} is no handle"
        return self.find_text(kind, hex(int(value) % 256**plain.sizeof), flags)

    def find_text(self, kind: str, text: str, flags: int) -> str | None:
        reason = module().mpiq_gdb_find(self.handle, kind.encode(), text.encode(), flags)
        self.copy = b""
        failure, self.failure = self.failure, None
        if failure:
            raise failure
        return take_text(module(), reason)

    def guarded(self, name: str) -> Callable[..., Any]:
        """No exception can cross the C code, so Ctrl-C fails every later call, and is kept."""
        method = getattr(self, name)
        otherwise = -1 if name in ("field_offset", "type_size") else 0

        def call(_context: int, *arguments: Any) -> Any:
            try:
                return otherwise if self.failure else method(*arguments)
            except (gdb.error, OverflowError):
                return otherwise
            except BaseException as failure:
                self.failure = failure
                return otherwise

        return call

    def read(self, address: int, size: int, buffer: int) -> bool:
        start = address - self.COPY_ADDRESS
        if self.copy and 0 <= start <= len(self.copy) - size:
            content = self.copy[start : start + size]
        else:
            content = self.inferior.read_memory(address, size).tobytes()
        ctypes.memmove(buffer, content, size)
        return True

    def find_symbol(self, name: bytes, address: Any) -> bool:
        if not re.fullmatch(rb"[A-Za-z_][\w.]*", name):
            return False
        address[0] = evaluate_in_c(f"&'{name.decode()}'")
        return True

    find_function = find_symbol

    def find_type(self, name: bytes) -> int:
        for prefix in ("", "struct "):
            with contextlib.suppress(gdb.error):
                found = gdb.lookup_type(prefix + name.decode()).strip_typedefs()
                if found.sizeof:
                    self.types.append(found)
                    return len(self.types)
        return 0

    def field_offset(self, number: int, name: bytes) -> int:
        return member_offset(self.types[number - 1], name.decode())

    def type_size(self, number: int) -> int:
        return int(self.types[number - 1].sizeof)

    def describe_code(self, address: int, place: Any) -> None:
        place[0].function = function_at(address).encode(errors="replace")[:255]
        line = gdb.find_pc_line(address)
        if line.symtab and line.line:
            location = f"{Path(line.symtab.filename).name}:{line.line}"
            place[0].location = location.encode(errors="replace")[-255:]


def why_unreadable(inferior: gdb.Inferior) -> str | None:
    if not inferior.threads():
        return f"inferior {inferior.num} has no process: run it, attach to a rank or open a core"
    if any(thread.is_running() for thread in inferior.threads()):
        return f"inferior {inferior.num} is running: stop all its threads with `interrupt -a`"
    return None


@contextlib.contextmanager
def selected(inferior: gdb.Inferior) -> Iterator[None]:
    """Selects an inferior, and afterwards the thread and the frame that the user had."""
    before, thread = gdb.selected_inferior(), gdb.selected_thread()
    if inferior == before:
        yield
        return
    frame = gdb.selected_frame() if thread and thread.is_stopped() else None
    inferior.threads()[0].switch()
    try:
        yield
    finally:
        if thread:
            thread.switch()
        else:
            gdb.execute(f"inferior {before.num}", to_string=True)
        if frame:
            frame.select()


# ---- Commands ----


def parse_options(text: str, known: dict[str, int]) -> tuple[int, list[gdb.Inferior], str]:
    """Gives the flags, the inferiors to read, and the words that are no options."""
    flags, inferiors = 0, [gdb.selected_inferior()]
    text = re.sub(r"--format[ =]+json\b", "--json", text)
    option = re.compile(r"(?:^|\s)(--[a-z][a-z-]*)(?=\s|$)")
    for word in option.findall(text):
        if word == "--inferiors":
            inferiors = [each for each in gdb.inferiors() if each.threads()] or inferiors
        elif word in known:
            flags |= known[word]
        else:
            raise gdb.GdbError(f"mpiq: no option {word} here; try {', '.join(known)}, --inferiors")
    for inferior in inferiors:
        if reason := why_unreadable(inferior):
            raise gdb.GdbError(f"mpiq: {reason}")
    return flags, inferiors, option.sub("", text).strip()


def write_report(subject: str, queries: list[InferiorQuery], flags: int) -> None:
    handles = (c_void_p * len(queries))(*(query.handle for query in queries))
    text = module().mpiq_gdb_report(subject.encode(), handles, len(queries), flags)
    gdb.write(take_text(module(), text) or "")


def write_list(subject: str, flags: int, inferiors: list[gdb.Inferior]) -> None:
    with contextlib.ExitStack() as stack:
        queries = []
        for inferior in inferiors:
            with selected(inferior):
                queries.append(stack.enter_context(contextlib.closing(InferiorQuery(subject))))
        write_report(subject, queries, flags)


class ListCommand(gdb.Command):
    def __init__(self, name: str, subject: str) -> None:
        self.name = name
        self.__doc__ = f"""Show {subject}.
Usage: mpi {name} [--all] [--json] [--inferiors]

  --all        cut no list short
  --json       print rank records, as `mpiq {name} --format json` does
  --inferiors  read every inferior, not only the selected one"""
        super().__init__(f"mpi {name}", gdb.COMMAND_STATUS, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, from_tty: bool) -> None:
        flags, inferiors, rest = parse_options(argument, {"--all": ALL, "--json": JSON})
        if rest:
            raise gdb.GdbError(f"mpiq: `mpi {self.name}` takes only options; see its help")
        write_list(self.name, flags, inferiors)


class ObjectsCommand(gdb.Command):
    """Show the program's datatypes, groups, ops, infos, windows, files and more.
    Usage: mpi objects [KIND] [--all] [--json] [--inferiors]

    KIND, such as datatype, keeps to one kind. The Tab key lists the kinds.

      --all        cut no list short
      --json       print rank records, as `mpiq objects --format json` does
      --inferiors  read every inferior, not only the selected one"""

    def __init__(self) -> None:
        self.__doc__ = (self.__doc__ or "").replace("\n    ", "\n")
        super().__init__("mpi objects", gdb.COMMAND_STATUS)

    def complete(self, text: str, word: str | None) -> Any:
        return [kind for kind in listed_kinds() if kind.startswith(word or "")]

    def invoke(self, argument: str, from_tty: bool) -> None:
        flags, inferiors, kind = parse_options(argument, {"--all": ALL, "--json": JSON})
        if kind and kind not in listed_kinds():
            raise gdb.GdbError(f"Usage: mpi objects [{'|'.join(listed_kinds())}]")
        write_list(kind or "objects", flags, inferiors)


class HandleCommand(gdb.Command):
    """Show one MPI object.
    Usage: mpi handle KIND [OPTIONS] EXPRESSION

    KIND is comm, request, datatype or another kind of handle. The Tab key lists them.
    EXPRESSION gives a handle, a status or its address, or is a name such as MPI_COMM_WORLD.

      --fortran    it is a Fortran handle; this is assumed in a Fortran frame
      --all        cut no list short
      --json       print the rank record, with its `object`
      --inferiors  evaluate it in every inferior"""

    def __init__(self) -> None:
        self.__doc__ = (self.__doc__ or "").replace("\n    ", "\n")
        super().__init__("mpi handle", gdb.COMMAND_DATA)

    def complete(self, text: str, word: str | None) -> Any:
        if " " in text.lstrip():
            return gdb.COMPLETE_EXPRESSION
        return [kind for kind in kinds() if kind.startswith(word or "")]

    def invoke(self, argument: str, from_tty: bool) -> None:
        known = {"--fortran": FORTRAN, "--all": ALL, "--json": JSON}
        flags, inferiors, rest = parse_options(argument, known)
        kind, _, expression = rest.partition(" ")
        if kind not in kinds() or not expression:
            raise gdb.GdbError(f"Usage: mpi handle {'|'.join(kinds())} EXPRESSION")
        with contextlib.ExitStack() as stack:
            queries, reasons = [], []
            for inferior in inferiors:
                with selected(inferior):
                    query = stack.enter_context(contextlib.closing(InferiorQuery("handle")))
                    queries.append(query)
                    reasons.append(self.find(query, kind, expression.strip(), flags))
            if all(reasons):
                raise gdb.GdbError(f"mpiq: {reasons[0]}")
            write_report("handle", queries, flags)

    @staticmethod
    def find(query: InferiorQuery, kind: str, expression: str, flags: int) -> str | None:
        try:
            value = gdb.parse_and_eval(expression)
            value.fetch_lazy()
        except gdb.error as error:
            # Predefined names are macros, and a stripped program's variables have no type.
            reason = query.find_text(kind, expression, flags)
            return reason and (reason if re.fullmatch(r"\w+", expression) else str(error))
        in_fortran = "fortran" in gdb.execute("show language", to_string=True)
        if in_fortran and value.type.strip_typedefs().sizeof == 4:
            flags |= FORTRAN
        try:
            return query.find(kind, value, flags)
        except gdb.error as error:
            raise gdb.GdbError(f"mpiq: {expression}: {error}") from None


class MpiCommand(gdb.Command):
    """Show the MPI state of a stopped process or a core."""

    def __init__(self) -> None:
        super().__init__("mpi", gdb.COMMAND_STATUS, prefix=True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f"mpiq: there is no `mpi {argument}`; `help mpi` lists the commands")
        gdb.execute("help mpi")


# ---- Pretty-printers ----


class Described:
    def __init__(self, text: str) -> None:
        self.text = text

    def to_string(self) -> str:
        charset = gdb.target_charset()  # GDB converts the text to this, and fails if it cannot
        return self.text.encode(charset, "backslashreplace").decode(charset)


class HandlePrinter(gdb.printing.PrettyPrinter):
    """Keeps one query for each inferior, so that an array of requests reads it only once."""

    # Inside Open MPI, handles go by the names of their structures.
    SYNONYMS = {
        "ompi_communicator_t *": "mpi_comm",
        "ompi_status_public_t": "mpi_status",
        "ompi_instance_t *": "mpi_session",
    } | {
        f"ompi_{name}_t *": f"mpi_{name}"
        for name in "request errhandler datatype group op info win file message".split()
    }
    EVENTS = "cont stop exited memory_changed inferior_call new_thread new_objfile clear_objfiles"

    def __init__(self) -> None:
        super().__init__("mpiq")
        self.queries: dict[tuple[int, int], InferiorQuery] = {}
        for event in self.EVENTS.split():
            getattr(gdb.events, event).connect(self.forget)

    def forget(self, _event: object) -> None:
        while self.queries:
            self.queries.popitem()[1].close()

    def kind_of(self, layer: gdb.Type) -> Kind | None:
        """Fortran has the same names in lower case. Only such a name makes the module load."""
        is_pointer = layer.code == gdb.TYPE_CODE_PTR
        name = f"{layer.target().name} *" if is_pointer else (layer.name or "").lower()
        name = self.SYNONYMS.get(name, name)
        for kind in kinds().values() if name.startswith("mpi_") else ():
            if kind.c_type.lower() == name:
                return kind
        return self.kind_of(layer.target()) if layer.code == gdb.TYPE_CODE_TYPEDEF else None

    def __call__(self, value: gdb.Value) -> Described | None:
        try:
            kind = self.kind_of(value.type)
            inferior = gdb.selected_inferior()
            if not kind or value.is_optimized_out or why_unreadable(inferior):
                return None
            key = (inferior.num, inferior.pid)
            if key not in self.queries:
                self.queries[key] = InferiorQuery("handle")
            self.queries[key].find(kind.word, value, 0)
            line = take_text(module(), module().mpiq_gdb_line(self.queries[key].handle))
            if line is None:
                return None
            if kind.word == "status":
                return Described(f"{{{line}}}")
            return Described(f"{value.format_string(raw=True, symbols=False)} <{line}>")
        except (gdb.error, gdb.GdbError):
            return None  # GDB then prints the value as it is


MpiCommand()
ListCommand("queues", "pending sends, pending receives and unexpected messages")
ListCommand("comms", "every communicator")
ListCommand("requests", "every request")
ListCommand("errhandlers", "every error handler")
ObjectsCommand()
HandleCommand()
gdb.printing.register_pretty_printer(None, HandlePrinter(), replace=True)
