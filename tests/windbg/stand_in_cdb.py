"""A stand-in for cdb and kd on pipes, debugging a made-up run of tests/programs/subject.c.

All of its output is synthetic. It has the habits that make cdb hard to drive: prompts glued to
output, no reading while the target runs, a break that is lost if early and kept if late, an empty
line that repeats, `Input>`, and with -remote, replayed history and other clients' commands.

In the folder STAND_IN it logs what it reads, keeps a server's state across connections, and takes
another client's commands from the file `other`.
"""

import json
import os
import re
import select
import signal
import sys
import time
from pathlib import Path

HOME = Path(os.environ["STAND_IN"])
ARGS = sys.argv[1:]
IS_REMOTE = ARGS[0] == "-remote"
IS_KERNEL = "-k" in ARGS or Path(sys.argv[0]).stem == "kd"
BASE, SOURCE = 0x7FF6_0000_0000, r"C:\build\src\subject.c"
MODE = next((each for each in ("crash", "spin") if each in ARGS), os.environ.get("MODE", ""))
STARTS = {"main": 39, "total": 9, "crash": 25, "spin": 29}


def make_trace():
    """Each place that the program passes: its function, its line and its locals."""
    trace = [("ntdll", 0, {}), ("main", 39, {})]
    if MODE == "crash":
        return [*trace, ("crash", 25, {"depth": 7})]
    if MODE == "spin":
        return [*trace, *(("spin", 33, {"ticks": n}) for n in range(3))]
    trace += [("main", 50, {}), ("total", 9, {"acc": 0})]
    for price in range(1, 7):
        values = {"acc": price * (price - 1), "price": price}
        trace += [("total", 10, values), ("total", 11, values)]
    return [*trace, ("total", 13, {"acc": 42}), ("main", 51, {}), ("main", 52, {})]


TRACE = make_trace()
DX = {
    "point": "[Type: Point]\n    [+0x000] x                : 3 [Type: int]\n"
    "    [+0x004] tags             : { size=1 } [Type: std::map<int,Tag>]",
    "(point).tags": ": { size=1 } [Type: std::map<int,Tag>]\n    [<Raw View>] [Type: std::map]\n"
    "    [0x0]            : 7, {...} [Type: std::pair<int,Tag>]",
}
DEEPER = "\n        [+0x000] first            : 7 [Type: int]"


def tick(number):
    return f"{number >> 32:08x}`{number & 0xFFFFFFFF:08x}"


def address_of(line):
    return BASE + 0x1000 + line * 0x10


class Debugger:
    def __init__(self):
        self.at = self.thread = self.frame = self.events = 0
        self.breakpoints, self.memory = {}, {}
        self.event = "Break instruction exception - code 80000003 (first chance)"
        self.is_running = bool(os.environ.get("RUNNING"))
        self.has_context = self.is_asking = False
        self.last = ""
        if IS_REMOTE and (HOME / "state").exists():
            vars(self).update(json.loads((HOME / "state").read_text()))

    def say(self, text, end="\r\n"):
        os.write(1, (text.replace("\n", "\r\n") + end).encode("latin-1"))

    def prompt(self):
        if self.is_asking:
            return "Input>"
        return f"{self.thread}: kd> " if IS_KERNEL else f"0:{self.thread:03}> "

    def serve(self):
        pending = b""
        if self.is_running:
            self.run_on()
        self.say(self.prompt(), end="")
        while True:
            self.hear_other()
            if b"\n" not in pending:
                if select.select([0], [], [], 0.01)[0]:
                    pending += os.read(0, 65536) or sys.exit(0)
                continue
            line, pending = pending.split(b"\n", 1)
            with (HOME / "log").open("ab") as log:
                log.write(line + b"\n")
            if self.is_asking:
                self.is_asking = bool(line)
                self.say(self.prompt(), end="")
                continue
            text = line.decode() or self.last
            if IS_REMOTE:
                self.say(f"[BOX\\us (tcp [::1]:5005)] {self.prompt()}{text}")
            self.execute(text)
            self.say(self.prompt(), end="")

    def hear_other(self):
        if not (HOME / "other").exists():
            return False
        text = (HOME / "other").read_text()
        (HOME / "other").unlink()
        if text == "die":
            self.die()
        if text == "break":
            return True
        if not text.startswith("unseen "):
            self.say(f"\n[BOX\\ann (local)] {self.prompt()}{text}")
        self.execute(text.removeprefix("unseen "))
        return False

    def die(self):
        (HOME / "state").write_text(json.dumps(vars(self)))
        sys.exit(1)

    def execute(self, line):
        self.last = line
        for command in map(str.strip, line.split(";")):
            name, rest = re.match(r"(\x02|[~?]|l[+-]t|[.!]?[a-z]*) ?(.*)", command).groups()
            handler = {"~": "threads", "?": "masm", "\x02": "q"}.get(name, name.lstrip(".!"))
            if name not in ("l+t", "l-t", ".lines", "sxe", "sxd"):
                getattr(self, f"do_{handler}", self.unknown)(rest)

    def unknown(self, _):
        self.say(f"       ^ Syntax error in '{self.last}'")

    def do_q(self, _):
        sys.exit(0)

    do_qd = do_q

    def do_echo(self, text):
        self.say(text)

    def do_slow(self, _):
        self.say("thinking")
        while not self.hear_other():
            time.sleep(0.01)
        self.say("thought")

    def do_ask(self, _):
        self.is_asking = True

    def do_die(self, _):
        self.die()

    def do_long(self, _):
        self.say("\n".join(f"line {n} caf\xe9" for n in range(2000)))

    def do_g(self, text):
        self.travel(
            lambda place: text and address_of(place[1]) == int(text, 16), passing=bool(text)
        )

    def do_gn(self, _):
        self.stop_for("Exit process 0:1a2c, code c0000005")

    def do_t(self, _):
        self.travel(lambda place: True)

    def do_p(self, _):
        function = TRACE[self.at][0]
        self.travel(lambda place: place[0] in (function, "main"))

    def do_gu(self, _):
        self.travel(lambda place: place[0] == "main")

    def travel(self, has_arrived, passing=False):
        if "-z" in ARGS:
            return self.say("       ^ No runnable debuggees error in 'g'")
        self.frame = self.thread = 0
        while self.at + 1 < len(TRACE):
            self.at += 1
            for number, (line, is_enabled) in self.breakpoints.items():
                if is_enabled and line == TRACE[self.at][1]:
                    return self.stop_for(f"Hit breakpoint {number}", f"Breakpoint {number} hit")
            if has_arrived(TRACE[self.at]):
                return self.stop_for("Hit breakpoint 10000" if passing else None)
        if MODE == "spin":
            self.at = 2
            return self.run_on()
        if MODE == "crash":
            chance = "!!! second chance !!!" if "Access" in self.event else "first chance"
            text = f"Access violation - code c0000005 ({chance})"
            return self.stop_for(text, f"(1a2c.10): {text}")
        return self.stop_for("Exit process 0:1a2c, code 3", "ntdll!NtTerminateProcess+0x14:")

    def run_on(self):
        global is_break_kept
        self.is_running = True
        if not is_break_kept:
            time.sleep(0.05)
            is_break_kept = False
        self.say("DbgPrint: spinning")
        (HOME / "running").touch()
        while not (is_break_kept or self.hear_other()):
            time.sleep(0.01)
        is_break_kept = self.is_running = False
        self.at = max(self.at, 2)
        (HOME / "running").unlink()
        self.thread = 1
        self.stop_for("Break instruction exception - code 80000003 (first chance)")

    def stop_for(self, event, banner=None):
        if event:
            self.event, self.events = event, self.events + 1
        self.say(banner or f"subject!{TRACE[self.at][0]}:")

    def do_lastevent(self, _):
        self.say(
            f"Last event: 1a2c.10: {self.event}\n  debugger time: Fri 10:00:00.{self.events:03}"
        )

    def do_exr(self, _):
        self.say(
            "ExceptionAddress: 00007ff600001190 (subject!crash+0xf)\n"
            "   ExceptionCode: c0000005 (Access violation)\n  ExceptionFlags: 00000000\n"
            "NumberParameters: 2\n   Parameter[0]: 0000000000000001\n"
            "   Parameter[1]: 0000000000000000"
        )

    def do_ecxr(self, _):
        self.at, self.frame, self.has_context = 3, 0, True

    def do_bugcheck(self, _):
        self.say(f"Bugcheck code {'000000d1' if '-z' in ARGS else '00000000'}\nArguments 28 2 0 f8")

    def do_vertarget(self, _):
        self.say("Windows 10 Kernel Version 19041 MP (2 procs) Free x64")

    def frames(self):
        function, line, _ = TRACE[self.at]
        if self.thread or function == "ntdll" or ("-z" in ARGS and not self.has_context):
            return [("ntdll!NtWaitForSingleObject", 0)]
        callers = [] if function == "main" else [("subject!main", 50)]
        return [(f"subject!{function}", line), *callers, ("KERNEL32!BaseThreadInitThunk", 0)]

    def frame_line(self, index):
        frames = [*self.frames(), ("", 0)]
        site, line = frames[index]
        caller = tick(address_of(frames[index + 1][1]))
        source = f" [{SOURCE} @ {line}] " if line else ""
        return f"{index:02x} {tick(0x14F000 + index * 64)} {caller}     {site}+0x1a{source}"

    def do_kn(self, count):
        self.say("*** WARNING: Unable to verify checksum for subject.exe")
        self.say(" # Child-SP          RetAddr               Call Site")
        self.say(
            "\n".join(map(self.frame_line, range(len(self.frames()))[: int(count or "99", 16)]))
        )

    def do_frame(self, text):
        if text and int(text.split()[-1], 16) >= len(self.frames()):
            self.say(f"Cannot find frame {text}, previous scope unchanged")
        elif text:
            self.frame = int(text.split()[-1], 16)
        self.say(self.frame_line(self.frame))

    def do_threads(self, text):
        if text:
            self.thread, self.frame, self.has_context = int(text[:-1]), 0, False
            return self.say("ntdll!NtWaitForSingleObject+0x14:")
        for n in range(2):
            mark = "." if n == self.thread else " "
            self.say(f"{mark}  {n}  Id: 1a2c.1{n} Suspend: 1 Teb: 0000004e`3b1bc000 Unfrozen")
        return None

    def do_r(self, text):
        self.say(f"rax=000000000000002a rip={address_of(self.frames()[0][1]):016x}")

    def variables(self):
        is_innermost = self.frames()[self.frame][0] == f"subject!{TRACE[self.at][0]}"
        return TRACE[self.at][2] if is_innermost else {}

    def do_dv(self, _):
        site = self.frames()[self.frame][0]
        if site == "subject!main":
            self.say("struct Point point = struct Point\nint [1000] big = int [1000]")
        elif not site.startswith("subject"):
            self.say("Unable to enumerate locals, Win32 error 0n318")
        for name, value in self.variables().items():
            self.say(f"int {name} = 0n{value}")

    def do_dx(self, text):
        depth, skipped, expression = re.match(r"-r(\d) (?:-c (\d+) )?(.*)", text).groups()
        if expression in DX:
            return self.say(f"{expression}      {DX[expression]}{DEEPER * (depth == '2')}")
        if expression == "big":
            items = range(int(skipped or 0), 1000)[:100]
            rows = "".join(f"\n    [{n}]              : {n} [Type: int]" for n in items)
            return self.say(f"big                 [Type: int [1000]]{rows}\n    [...]       ")
        name, assigns, new = expression.partition(" = ")
        if assigns:
            self.variables()[name] = int(new)
        try:
            value = eval(name, {}, self.variables())
        except NameError as error:
            return self.say(f"Error: Unable to bind name '{error.name}'")
        return self.say(f"{expression} : {str(value).lower()} [Type: {type(value).__name__}]")

    def do_masm(self, text):
        if line := self.line_of(text):
            text = hex(address_of(line))
        if not re.fullmatch("(0x)?[0-9a-f]+", text):
            return self.say(f"Couldn't resolve error at '{text}'")
        return self.say(f"Evaluate expression: {int(text, 16)} = {tick(int(text, 16))}")

    def line_of(self, place):
        source = re.fullmatch(r"`subject.c:(\d+)`", place)
        return int(source[1]) if source else STARTS.get(place.rpartition("!")[2])

    def do_db(self, text):
        start, count = (int(each, 16) for each in text.replace("L", "").split())
        for row in range(start, start + count, 16):
            cells = [
                f"{self.memory.get(str(n), 0):02x}" if n >= BASE else "??"
                for n in range(row, min(row + 16, start + count))
            ]
            digits = "-".join(filter(None, (" ".join(cells[:8]), " ".join(cells[8:]))))
            self.say(f"{tick(row)}  {digits:<47}  {'ab ' * 5}")

    def do_eb(self, text):
        start, *data = (int(each, 16) for each in text.split())
        self.memory |= {str(start + n): byte for n, byte in enumerate(data)}

    def do_u(self, text):
        start, count = (int(each, 16) for each in text.replace("L", "").split())
        self.say("subject!total+0x1a:")
        self.say("\n".join(f"{tick(start + n)} 90              nop" for n in range(count)))

    def do_lm(self, _):
        self.say("start             end                 module name")
        self.say(f"{tick(BASE)} {tick(BASE + 0x9000)}   subject  C (private pdb symbols)  s.pdb")

    def do_x(self, _):
        self.say(f"{tick(address_of(39))} subject!main (int, char **)")

    def do_bp(self, text):
        number, place = re.match(r"(\d*) ?(.*)", text).groups()
        if not re.match(r"b[pu]\d", self.last):
            number, place = next(str(n) for n in range(99) if str(n) not in self.breakpoints), text
        line = self.line_of(place)
        # A second breakpoint at an address takes the place of the first.
        self.breakpoints = {
            n: it for n, it in self.breakpoints.items() if not line or it[0] != line
        }
        self.breakpoints[number] = [line, True]

    do_bu = do_bp

    def do_bl(self, _):
        for number, (line, is_enabled) in self.breakpoints.items():
            state = "e Disable Clear " if is_enabled else "d Enable Clear "
            place = f" {tick(address_of(line))}  [{SOURCE} @ {line}]" if line else "u"
            site = " 0:**** subject!total" if line else "(later!function)"
            self.say(f"     {number} {state}{place}     0001 (0001) {site}")

    def do_bc(self, text):
        self.breakpoints = {n: it for n, it in self.breakpoints.items() if n not in text.split()}

    def do_bd(self, number):
        self.breakpoints[number][1] = False

    def do_be(self, number):
        self.breakpoints[number][1] = True


is_break_kept = False


def on_break(*_):
    global is_break_kept
    is_break_kept = True
    with (HOME / "log").open("a") as log:
        log.write("<break>\n")


signal.signal(signal.SIGINT, on_break)
with (HOME / "starts").open("a") as starts:
    starts.write(" ".join([Path(sys.argv[0]).name, *ARGS]) + "\n")
if (HOME / "refuse").exists():
    sys.exit("DebugConnect failed, HRESULT 0x8007274d")
debugger = Debugger()
debugger.say("Microsoft (R) Windows Debugger (a synthetic stand-in)")
if IS_REMOTE:
    debugger.say(f"Connected to server with '{ARGS[1]}'\n0:000> g\ndbgtui-00000000-1-end")
debugger.serve()
