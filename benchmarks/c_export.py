"""The C header: its time for one row beside ferrifuzz, and its size on microcontrollers."""

import ctypes
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from common import print_table, seconds
from inference import N_ROWS, on_rows, rule_table, sugeno, tipper

import mifuzzy as mf

SYSTEMS = {"Tipper": tipper(), "49 rules": rule_table(), "16 Sugeno rules": sugeno()}
# The call goes through a pointer, so that the compiler cannot merge the rows.
LOOP = """#include "own.h"
static void (*volatile evaluate)(const double *, double *) = own_evaluate;
void loop(const double *rows, long n, double *outputs) {
    for (long i = 0; i < n; i++) evaluate(rows + i * OWN_N_INPUTS, outputs + i);
}
"""
MAIN = """#include "own.h"
float inputs[OWN_N_INPUTS], output;
int main(void) { own_evaluate(inputs, &output); return 0; }
"""
CHIPS = {
    "ATmega328P": "avr-gcc -mmcu=atmega328p",
    "Cortex-M4F": "arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16 "
    "--specs=nano.specs -nostartfiles -Wl,-e,main",
}


def build(system, folder, source, command, **options):
    mf.save(system, folder / "own.h", **options)
    (folder / "main.c").write_text(source, "ascii")
    subprocess.run([*command.split(), "main.c", "-lm", "-o", "built"], cwd=folder, check=True)
    return folder / "built"


def time_row(name, system, folder):
    library = ctypes.CDLL(
        build(system, folder, LOOP, "gcc -std=c99 -O2 -shared -fPIC", resolution=200)
    )
    (rows, exact, theirs), outputs = on_rows(system, N_ROWS), np.empty(N_ROWS)

    def ours():
        library.loop(rows.ctypes, ctypes.c_long(N_ROWS), outputs.ctypes)

    own, peer = (seconds(call) / N_ROWS * 1e6 for call in (ours, theirs))
    return name, own, peer, peer / own, *(np.abs(y - exact()).max() for y in (outputs, theirs()))


def size_row(name, system, chip, folder):
    options = "-std=gnu99 -Os -Wall -Wextra -Werror -Wl,--gc-sections -fstack-usage"
    built = build(system, folder, MAIN, f"{CHIPS[chip]} {options}", precision="float")
    tool = CHIPS[chip].split()[0].replace("gcc", "size")
    code, data, _ = map(int, subprocess.check_output([tool, built]).split()[6:9])
    frames = next(folder.glob("*.su")).read_text("ascii").splitlines()
    return name, chip, code + data, sum(int(line.split("\t")[1]) for line in frames)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        print_table(
            "One row in double, on 200 samples as in ferrifuzz: microseconds, and largest error",
            ["System", "mifuzzy", "ferrifuzz", "Times faster", "Our error", "Its error"],
            (time_row(*item, Path(tempfile.mkdtemp(dir=root))) for item in SYSTEMS.items()),
        )
        print_table(
            "A whole program in float, in bytes",
            ["System", "Chip", "Flash", "Stack, but for the C library's"],
            (
                size_row(*item, chip, Path(tempfile.mkdtemp(dir=root)))
                for item in SYSTEMS.items()
                for chip, command in CHIPS.items()
                if shutil.which(command.split()[0])
            ),
        )
