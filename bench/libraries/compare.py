#!/usr/bin/env python3
"""Compares the Python package with other libraries on three real logs, and prints a Markdown table.

results.json keeps every result with the settings that tuning chose. The contenders that are named are measured again,
and so are those without a result. REAL_LOGS names the folder of the logs, and WHEEL a wheel in place of a new build.
"""

import argparse
import functools
import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
SCRIPTS = HERE.parents[1] / "scripts"
RESULTS = HERE / "results.json"

LOGS = {"MovieLens 100K": "ml-100k.tsv.gz", "MovieTweetings": "movietweetings.dat.gz", "Deskdrop": "deskdrop.csv.gz"}
# RecTools needs a fork of implicit and an older NumPy, so the libraries cannot share an environment.
ENVIRONMENTS = {
    "Freshet": "freshet",
    "Most popular lately": "implicit",
    "implicit BM25": "implicit",
    "implicit ALS": "implicit",
    "rtrec SLIM": "implicit",
    "RecTools EASE": "rectools",
    "RecTools SASRec": "rectools",
}
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def output_of(*command: str | Path) -> str:
    """The last line, since libraries print too."""
    return subprocess.check_output(command, text=True, env=os.environ | ONE_THREAD).splitlines()[-1]


@functools.cache
def python_of(environment: str) -> Path:
    requirements = HERE / f"{environment}-requirements.txt"
    python = Path(output_of(SCRIPTS / "venv", f"bench-{environment}", requirements), "python")
    if environment == "freshet":
        wheel = os.environ.get("WHEEL") or output_of(SCRIPTS / "wheel")
        for options in ([], ["--force-reinstall", "--no-deps"]):
            subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", *options, wheel], check=True)
    return python


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("again", nargs="*", metavar="CONTENDER", help=", ".join(ENVIRONMENTS))
    parser.add_argument("--only", action="store_true", help="measure no contender but those that are named")
    arguments = parser.parse_args()
    if unknown := set(arguments.again) - set(ENVIRONMENTS):
        parser.error(f"there is no contender {', '.join(unknown)}")
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}

    print(f"| NDCG@10, and CPU seconds | {' | '.join(LOGS)} |\n|---|{'---|' * len(LOGS)}")
    for contender, environment in ENVIRONMENTS.items():
        row = results.setdefault(contender, {})
        for log, file in LOGS.items():
            if contender not in arguments.again and (log in row or arguments.only):
                continue
            path = Path(os.environ.get("REAL_LOGS", ""), file)
            if not path.is_file():
                print(f"Skipped: REAL_LOGS does not name a folder with {file}.", file=sys.stderr)
                continue
            row[log] = json.loads(output_of(python_of(environment), "-Wignore", HERE / "measure.py", contender, path))
            RESULTS.write_text(json.dumps(results, indent=2) + "\n")
        cells = ("{ndcg:.3f} ±{margin:.3f}, {cpu:.2f} s".format(**row[log]) if log in row else "" for log in LOGS)
        print(f"| {contender} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
