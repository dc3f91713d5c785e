"""How long a new process takes to answer: python benchmarks/startup.py"""

import os
import subprocess
import sys

from timing import best_times, duration, print_table

COMMANDS = (
    "--help",
    "plan --risk 0.02 --true-risk 0.01",
    "plan --risk 1e-9",
    "plan --risk 0.1 --class halfspaces --features 20",
    "certify --errors 3 --n 500",
    "certify example:breast-cancer --model stump --holdout 0",
    "certify example:breast-cancer",
)


def python(*arguments):
    """What Numba says of its cache during the run."""
    environment = {**os.environ, "NUMBA_DEBUG_CACHE": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout


def main():
    cases = {"python -c pass": ("-c", "pass"), "import riskbound": ("-c", "import riskbound")}
    cases |= {f"riskbound {command}": ("-m", "riskbound", *command.split()) for command in COMMANDS}
    times = best_times([lambda case=case: python(*case) for case in cases.values()])
    rows = (
        (f"`{name}`", duration(time), python(*case).count("data saved"))
        for (name, case), time in zip(cases.items(), times, strict=True)
    )
    print_table(("Command", "Time", "Kernels compiled again"), rows)


if __name__ == "__main__":
    main()
