"""Every benchmark, as the tables of docs/benchmarks.md.

python -m benchmarks [--data FOLDER] [PART ...]
"""

import argparse
import subprocess
import sys

_PARTS = (
    "accuracy",
    "fitting",
    "scaling",
    "scoring",
    "explaining",
    "serving",
    "upload",
    "small_training",
    "steadiness",
    "interfaces",
)
_READ_REAL_TABLES = ("accuracy", "explaining")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument("--data", help="a folder of real tables, which accuracy needs")
    parser.add_argument("parts", nargs="*", help=f"some of: {', '.join(_PARTS)}")
    arguments = parser.parse_args()
    parts = arguments.parts or [part for part in _PARTS if arguments.data or part != "accuracy"]
    if not set(parts) <= set(_PARTS) or ("accuracy" in parts and not arguments.data):
        parser.error(f"the parts are {', '.join(_PARTS)}, and accuracy needs --data")
    for part in parts:
        print(f"\n## {part}\n", flush=True)
        folder = [arguments.data] if arguments.data and part in _READ_REAL_TABLES else []
        # A process each, so that no library's idle threads or freed memory carry over.
        subprocess.run([sys.executable, "-m", f"benchmarks.{part}", *folder], check=True)


if __name__ == "__main__":
    main()
