"""The judge's side of its connection to one host process. cpp/runtime is the other side.

The host sends a JSON object that names a `call`. The answer has a verdict, a number and a text.
"""

import enum
import json
import math
import os
import signal
import socket
import tempfile
from collections.abc import Sequence
from typing import Any

from attrs import evolve

from optiling import Finding
from optiling_ascendc.direct.device import Device, Refused
from optiling_ascendc.direct.launches import Blocks, PassedArgument, ProgramKernel
from optiling_ascendc.direct.memory import Memory
from optiling_ascendc.direct.ordering import Moment, Operation
from optiling_ascendc.direct.places import Places
from optiling_ascendc.direct.rewriting import KernelFacts
from optiling_ascendc.direct.tally import Tally
from optiling_ascendc.host import wire
from optiling_ascendc.host.functions import MATMUL_TILING
from optiling_ascendc.kernel.process import Died, Stalled

Message = dict[str, Any]


class Verdict(enum.IntEnum):
    DONE = 0
    WITHOUT_VALUES = 1  # a copy that moves no bytes
    FAILED = 2  # the call returns an error
    RAISE = 3  # it throws the text
    RUN = 4  # a launch is to run once, and the host then says how that ended


def _answer(verdict: Verdict = Verdict.DONE, number: int = 0, text: str = "") -> bytes:
    return wire.words(verdict, number) + wire.blob(text)


def _operation(name: str, message: Message) -> Operation:
    return Operation(name, Moment(**message["moment"]), message["stack"])


class Session:
    def __init__(self, connection: socket.socket, tally: Tally) -> None:
        self._connection, self._tally = connection, tally
        self._reader = connection.makefile("rb")
        self._platform = tally.rules.platform
        self._kernels: dict[str, ProgramKernel] = {}
        self._has_valid_values = True

    def serve(self) -> None:
        """Returns when the host has gone."""
        calls = {
            "allocate": self._allocate,
            "free": self._free,
            "copy": self._copy,
            "launch": self._launch,
            "finding": self._finding,
            "crash": self._crash,
            "died": self._died,
            "matmul_tiling": self._matmul_tiling,
            "unsupported": self._unsupported,
        }
        try:
            with self._reader:
                hello = self._receive()
                file = os.open(f"/proc/{hello['process']}/fd/{hello['file']}", os.O_RDWR)
                memory = Memory(file, hello["first"], hello["nbytes"])
                self._device = Device(memory, Places(hello["process"]), self._platform)
                try:
                    message = self._exchange(_answer() + wire.chip(self._platform, "vector"))
                    while True:
                        message = self._exchange(
                            calls.get(message.get("call", ""), self._resource)(message)
                        )
                finally:
                    memory.close()
        except (EOFError, ConnectionError):
            return

    def _receive(self) -> Message:
        nbytes = int.from_bytes(self._reader.read(8), "little")
        text = self._reader.read(nbytes)
        if not text or len(text) < nbytes:
            raise EOFError
        message: Message = json.loads(text.decode(errors="replace"), strict=False)
        return message

    def _exchange(self, answer: bytes) -> Message:
        self._connection.sendall(wire.framed(answer))
        return self._receive()

    def _judged(self, findings: Sequence[Finding], verdict: Verdict = Verdict.DONE) -> bytes:
        """The answer to a call with these findings."""
        faults = [each for each in self._tally.add(findings) if each.severity == "error"]
        if faults and self._tally.rules.raises:
            return _answer(Verdict.RAISE, text="\n".join(map(str, faults)))
        return _answer(verdict, text="; ".join(each.message for each in findings))

    def _resource(self, message: Message) -> bytes:
        return wire.resource(self._platform, message["section"], message["key"])

    def _allocate(self, message: Message) -> bytes:
        fields = ("kind", "nbytes", "address", "keeps_values", "stack")
        if address := self._device.allocate(**{name: message[name] for name in fields}):
            return _answer(number=address)
        return _answer(Verdict.FAILED, text=f"there is no room for {message['nbytes']} bytes")

    def _free(self, message: Message) -> bytes:
        kind, address, is_ordered = message["kind"], message["address"], message["is_ordered"]
        try:
            return self._judged(
                self._device.free(kind, address, is_ordered, _operation("", message))
            )
        except Refused as refusal:
            return self._judged([refusal.finding], Verdict.FAILED)

    def _copy(self, message: Message) -> bytes:
        ends = {name: message[name] for name in ("dst", "dst_max", "src", "count")}
        try:
            operation = _operation(message["name"], message)
            findings, has_values = self._device.copy(**ends, operation=operation)
        except Refused as refusal:
            return self._judged([refusal.finding], Verdict.FAILED)
        if not message["reports_unwritten"]:
            findings = [each for each in findings if each.rule != "output-unwritten"]
        return self._judged(findings, Verdict.DONE if has_values else Verdict.WITHOUT_VALUES)

    def _finding(self, message: Message) -> bytes:
        finding = self._device.finding(message["rule"], message["message"], message["stack"])
        self._tally.add(
            [evolve(finding, earlier=self._device.places.innermost(message["earlier"]))], True
        )
        return _answer()

    def _died(self, message: Message) -> bytes:
        number = message["signal"]
        what = "divides by zero" if number == signal.SIGFPE else f"dies: {signal.strsignal(number)}"
        return self._crash(message | {"what": f"the host {what}"})

    def _crash(self, message: Message) -> bytes:
        finding = self._device.crash(message["what"], message.get("address", 0), message["stack"])
        if finding.rule == "host-crash" and not self._has_valid_values:
            doubt = "this may follow from values that are not valid"
            finding = evolve(finding, message=f"{finding.message}; {doubt}", lowered_to="warning")
        self._tally.add([finding], True)
        return _answer()

    def _unsupported(self, message: Message) -> bytes:
        text = f"the program needs {message['what']}, which optiling lacks and does not guess"
        finding = self._device.finding("unchecked", f"not checked: {text}", message["stack"])
        if self._tally.rules.raises:
            return _answer(Verdict.RAISE, text=str(finding))
        self._tally.add([finding])
        self._tally.note_stop()
        return _answer(Verdict.FAILED, text=f"optiling stops here: {text}")

    def _matmul_tiling(self, message: Message) -> bytes:
        self._device.splits.add(message["usual"], message["other"])
        self._tally.note_stand_in(MATMUL_TILING)
        return _answer()

    def _launch(self, message: Message) -> bytes:
        description, rules = KernelFacts(**message["kernel"]), self._tally.rules
        name, key = description.name, repr(description)
        if key not in self._kernels:
            self._kernels[key] = ProgramKernel(
                description,
                self._device,
                self._run,
                rules.waivers_of(name),
                rules.time_limit_seconds,
                rules.task_type,
            )
        operation = _operation(f"a launch of {name}", message)
        parameters = [PassedArgument(**each) for each in message["parameters"]]
        timed = rules.is_timed or message["has_events"]
        report, printed, invalid_because = self._kernels[key].launch(
            Blocks(**message["blocks"]),
            parameters,
            bytes(message["arguments"]),
            message["keeps_values"],
            timed,
            operation,
        )
        report = evolve(report, findings=tuple(self._placed(f, operation) for f in report.findings))
        self._tally.add_launch(name, report)
        if invalid_because:
            self._has_valid_values = False
            self._tally.note_invalid(f"a launch of {name} {invalid_because}")
        verdict = Verdict.RAISE if report.faults and rules.raises else Verdict.DONE
        nanoseconds = round(1000 * ((report.estimate and report.estimate.microseconds) or 0))
        answer = _answer(verdict, nanoseconds, f"{name}: {report}" if verdict else "")
        return answer + wire.blob("".join(f"{line}\n" for line in printed))

    def _placed(self, finding: Finding, launch: Operation) -> Finding:
        """One on the launch as a whole gets the host's line. A gap names its own place."""
        if finding.site or finding.rule == "unchecked":
            return finding
        return evolve(finding, site=self._device.places.innermost(launch.stack))

    def _run(self, request: bytes, arguments: bytes, wall_seconds: float) -> bytes:
        """The host's child opens our descriptors by their numbers."""
        with tempfile.TemporaryFile(buffering=0) as asked, tempfile.TemporaryFile() as record:
            asked.write(request)
            answer = _answer(Verdict.RUN, math.ceil(wall_seconds), f"/proc/{os.getpid()}/fd/")
            answer += wire.words(asked.fileno(), record.fileno()) + wire.blob(arguments)
            ended_by = self._exchange(answer)["signal"]
            if not ended_by and (text := record.read()):
                return text
        if ended_by == signal.SIGALRM:
            raise Stalled
        raise Died(
            f"the kernel dies: {signal.strsignal(ended_by) if ended_by else 'it calls exit'}"
        )
