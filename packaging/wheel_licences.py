"""Usage: wheel_licences.py WHEEL. Adds the licences of the libraries that a repaired wheel holds, or fails."""

import hashlib
import importlib.metadata
import re
import subprocess
import sys
from pathlib import Path

from auditwheel.wheeltools import InWheel

DOCS, COMMON = Path("/usr/share/doc"), Path("/usr/share/common-licenses")
# These have only headers, so their code is inside the module. Boost's are covered by its bundled libraries.
COMPILED_IN = ("libcli11-dev", "libhnswlib-dev", "tao-pegtl-dev")
INTRODUCTION = """This wheel holds libraries from Debian. Each package's folder has its copyright file. Where one refers to
/usr/share/common-licenses, that text is in the folder common-licenses. The nanobind folder has nanobind's licence.

The files in freshet.libs are Debian's builds. Only their names and search paths were changed, and you may replace them
with your own. Debian's snapshot archive keeps the source of each, under the source package and version named here.

FILE PACKAGE SOURCE_PACKAGE VERSION
"""


def dpkg_query(*arguments: str) -> str:
    """Empty if nothing is found."""
    return subprocess.run(["dpkg-query", *arguments], stdout=subprocess.PIPE, text=True, check=False).stdout


def packages_of(libraries: list[str]) -> dict[str, str]:
    """auditwheel puts the start of a library's SHA-256 into its name, which tells the very file that it copied."""
    patterns = ("*/" + re.sub(r"-[0-9a-f]{8}\.", ".", library, count=1) for library in libraries)
    owners = {}
    for package, name in re.findall(r"^([^: ]+)\S*: (/.*)$", dpkg_query("--search", *patterns), re.MULTILINE):
        path = Path(name)
        digest = hashlib.sha256(path.read_bytes()).hexdigest()[:8]
        owners[path.name.replace(".", f"-{digest}.", 1)] = package
    if unknown := [library for library in libraries if library not in owners]:
        sys.exit(f"No Debian package has {', '.join(unknown)}, so the wheel would lack a licence.")
    return {library: owners[library] for library in libraries}


def read_licence(path: Path) -> bytes:
    if not path.is_file():
        sys.exit(f"{path} is missing, so the wheel would lack a licence.")
    return path.read_bytes()


def common_licences_in(text: bytes) -> set[str]:
    """A reference may end a sentence, or name several, as in common-licenses/{GPL-2,LGPL-2.1}."""
    references = re.findall(rb"common-licenses/\{?([\w.,+-]+)", text)
    return {name.decode().rstrip(".") for reference in references for name in reference.split(b",") if name}


def licence_files(libraries: list[str]) -> dict[str, bytes]:
    packages = [*packages_of(libraries).items(), *(("_core.abi3.so", package) for package in COMPILED_IN)]
    files = {f"{package}/copyright": read_licence(DOCS / package / "copyright") for _, package in packages}
    for name in set().union(*map(common_licences_in, files.values())):
        files[f"common-licenses/{name}"] = read_licence(COMMON / name)
    (nanobind,) = (file for file in importlib.metadata.files("nanobind") or [] if file.match("licenses/LICENSE"))
    files["nanobind/LICENSE"] = nanobind.read_binary()
    source = "--showformat=${source:Package} ${source:Version}"
    rows = (f"{file} {package} {dpkg_query('--show', source, package)}\n" for file, package in packages)
    files["README.txt"] = (INTRODUCTION + "".join(rows)).encode()
    return files


def add_licences(wheel: Path) -> None:
    # On leaving, it packs the folder again, with a new RECORD.
    with InWheel(wheel, wheel) as folder:
        (metadata,) = folder.glob("*.dist-info")
        libraries = sorted(library.name for library in (folder / "freshet.libs").iterdir())
        for name, text in licence_files(libraries).items():
            path = metadata / "licenses" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text)


if __name__ == "__main__":
    add_licences(Path(sys.argv[1]).resolve())
