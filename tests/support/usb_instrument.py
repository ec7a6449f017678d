"""Imitated USB instruments, which ArgyllCMS's real spotread drives. See usb_instrument.c."""

import os
import shlex
import shutil
import socket
import struct
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np


class Instrument:
    """`light` gives the cd/m² that it faces. Its sensor has a dark signal, as real ones do."""

    capped, unplugged = False, False

    def __init__(self, light):
        self.light, self.exposures = light, 0

    def seen(self):
        self.exposures += 1
        return 0 if self.capped else self.light()

    def wait(self, minutes):
        """As spotread sees it."""
        with (self.folder / "minutes").open("ab") as clock:
            clock.write(bytes(minutes))

    def descriptors(self):
        """One configuration, with one interface and a bulk endpoint each way."""
        device = struct.pack("<BBH4B3H4B", 18, 1, 0x200, 0, 0, 0, 64, *self.ids, 1, 0, 0, 0, 1)
        ends = b"".join(struct.pack("<4BHB", 7, 5, end, 2, 64, 0) for end in (0x01, 0x81))
        interface = bytes([9, 4, 0, 0, 2, 255, 0, 0, 0]) + ends
        return (
            device + struct.pack("<BBH5B", 9, 2, 9 + len(interface), 1, 1, 0, 128, 50) + interface
        )


class SpyderX(Instrument):
    """A colorimeter. A message is a command, a number to echo, and the length of its data."""

    ids, COUNTS_PER_CD_M2, DARK = (0x085C, 0x0A00), 200, 300

    def reply(self, message):
        command, data = message[0], message[5:]
        if command == 0xD2:
            counts = self.DARK + self.COUNTS_PER_CD_M2 * self.seen() * np.array([0.95, 1, 1.09, 0])
            answer = counts.round().astype(">u2").tobytes()
        elif command == 0xCB:
            matrix = (np.eye(3) / self.COUNTS_PER_CD_M2).astype("<f4").tobytes()
            answer = self.summed(data + bytes([3, 2, 202]) + matrix + bytes(1))
        elif command == 0xC3:
            answer = self.summed(data + bytes(8))
        else:
            version, serial = b"1.00".ljust(23, b"\0"), b"\0\0\0\0IMITATED".ljust(37, b"\0")
            answer = {0xD9: version, 0xC2: serial, 0xD4: bytes(4) + data}[command]
        return message[1:3] + struct.pack(">BH", 0, len(answer)) + answer

    @staticmethod
    def summed(data):
        return data + bytes([sum(data) % 256])


class EX1(Instrument):
    """A spectrometer with 1024 cells, which faces light of equal energy at every wavelength."""

    ids, WATTS_PER_COUNT_A_SECOND, DARK, FULL = (0x2457, 0x4000), 1e-8, 200, 2**14 - 1
    CD_M2_PER_WATT = 683 * 106.857
    """The second number is the area under the CIE's 1924 luminous efficiency, in nm."""
    CELL_NM, exposure_s = 0.47, 0

    def reply(self, message):
        (command,), data = struct.unpack_from("<I", message, 8), message[24:40]
        fixed = {0x80: b"\1", 0x90: b"\1\0", 0x101: b"\x08", 0x100: b"IMITATED", 0x180100: b"\2"}
        fixed |= dict.fromkeys([0x201, 0x183100], b"\0") | {0x181100: b"\1"}
        fixed |= dict.fromkeys([0x181101, 0x182003], struct.pack("<f", 1))
        fixed |= {0x182002: struct.pack("<I", 1024)}
        fixed |= {0x182001: struct.pack("<f", self.WATTS_PER_COUNT_A_SECOND) * 1024}
        answer, error = fixed.get(command, b""), 0
        if command == 0x180101:  # The first cell's wavelength, and the step to the next.
            answer = struct.pack("<f", [340, self.CELL_NM][data[0]])
        elif command == 0x110010:
            self.exposure_s = struct.unpack_from("<I", data)[0] / 1e6
        elif command == 0x101000:
            rate = self.CELL_NM * self.seen() / self.CD_M2_PER_WATT / self.WATTS_PER_COUNT_A_SECOND
            counts = min(self.DARK + (rate + 100) * self.exposure_s, self.FULL)
            answer = struct.pack("<H", round(counts)) * 1024
        elif command >> 16 == 0x1B:  # It knows nothing of its slit, fibre or grating.
            error = 12
        short, long = (answer, b"") if len(answer) <= 16 else (b"", answer)
        header = struct.pack(
            "<2s3HI11xB16s", b"\xc1\xc0", 0x1100, 1, error, command, len(short), short
        )
        return header + struct.pack("<I", len(long) + 20) + long + bytes(16) + b"\xc5\xc4\xc3\xc2"


@contextmanager
def plugged_in(instrument):
    """Gives a PATH on which spotread finds `instrument`, or nothing at all if that is `None`."""
    with (
        tempfile.TemporaryDirectory() as name,
        socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as port,
    ):
        folder, source = Path(name), Path(__file__).with_suffix(".c")
        (folder / "bus/001").mkdir(parents=True)
        (folder / "no_devices").mkdir()
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-w", "-o", folder / "usb.so", source], check=True
        )
        settings = f"USB_FOLDER={name} XDG_CACHE_HOME={name} LD_PRELOAD={name}/usb.so"
        program = shlex.quote(shutil.which("spotread"))
        (folder / "spotread").write_text(f'#!/bin/sh\n{settings} exec {program} "$@"\n')
        (folder / "spotread").chmod(0o755)
        if instrument:
            instrument.folder = folder
            (folder / "bus/001/002").write_bytes(instrument.descriptors())
            port.bind(f"{name}/socket")
            port.listen()
            threading.Thread(target=_serve, args=[port, instrument], daemon=True).start()
        yield f"{name}{os.pathsep}{os.environ['PATH']}"
        with suppress(OSError):
            port.shutdown(socket.SHUT_RDWR)


def _serve(port, instrument):
    with suppress(OSError):  # The test is over.
        while True:
            with port.accept()[0] as wire, suppress(ConnectionError):
                while (message := wire.recv(4096)) and not instrument.unplugged:
                    wire.send(instrument.reply(message))
