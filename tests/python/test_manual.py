"""Follows the README and the guides as a reader would, and checks the links of all pages.

Every `sh` and `python` block of these pages is run. A command cannot hide from that: any other block must be a `text`
block that shows what the block before it printed, and the prose may hold no command.
"""

import os
import re
import shlex
import signal
import socket
import subprocess
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby, pairwise
from pathlib import Path

import pytest
from conftest import ROOT


def earned(purchases: int, revenue: float) -> str:
    return re.escape(f'{{"impressions":1,"clicks":1,"purchases":{purchases},"revenue":{revenue}}}\n')


# The pages that are followed, and patterns for what each must print.
GUIDES = {
    "README.md": [r'"id":"p2"[^}]*"reason":"together"', r"'id': 'ada-1'.*'reason'"],
    "docs/guide.md": ["input.preset", "The sample reads as it is", r'"support":\d+', r'"because":\[[^]]*"iron-heist"'],
    "docs/shop.md": [
        r"Beans \| [\d.]+ \| similar",
        r"Oat Milk \| [\d.]+ \| together",
        r"\| again",
        r"\(best sellers ever\)",
        earned(1, 50) * 2 + earned(1, 37.5) + earned(2, 50) + earned(1, 37.5) * 2 + '{"orders":2}',
        "Keep running",
        "Stop: home_b beats home",
    ],
    "docs/publisher.md": [
        r'(a\d+ \| (politics|business) \|.*\n){5}{"place":1,"impressions":301,',
        r'"clicks":\d+}\na\d+ \| sport \|.*\n.*\na\d+ \| culture \|',
        r"(a\d+ \| politics \|.*\n){3}b1 \| politics \| Government resigns",
        "50 readers, first r",
        "most clicked lately",
        r"country +0",
    ],
    "docs/python.md": [
        "Oat Milk\n",
        r"1 \| bad_time",
        r"item_knn +0\.\d+",
        r"""\['(p\d+)', '(p\d+)', '(p\d+)'\]\n.*"\1".*"\2".*"\3".*""",
    ],
    "examples/README.md": [
        r'\A\["lantern"\]\n\["tent", (?!.*"map")',
        r'item_neighbors:tent (?!.*"map").*"id":"stove"',
        "freshet.cause=bad_rating",
    ],
}

# What is run in place of a command that cannot be run as it stands. Nothing is run for one that CI has run already.
STAND_INS = {
    r"scripts/(build|test)": "",
    r"PATH=\$PWD/build/release:\$PATH": "",
    # scripts/test-python has made this environment.
    r"python3 -m venv \.venv && \. \.venv/bin/activate": "",
    r'pip install "\$\(scripts/wheel\)"( pandas)?': "",
    # It serves until Ctrl-C. The DemoShop tests click through what it serves.
    r"scripts/demo --serve": "scripts/demo --serve --help >/dev/null",
    # The other tests still need the broker. scripts/test-python runs this at its end.
    r"scripts/kafka stop": "",
    # The fixture installs these beforehand, since two runs of apt would lock each other out.
    r"sudo apt install [\w -]+": "",
}

BLOCK = re.compile(r"^```(.*)\n((?:.*\n)*?)```$", re.MULTILINE)


def blocks(page: str) -> list[tuple[str, str]]:
    """The language and the text of each fenced block."""
    return BLOCK.findall((ROOT / page).read_text())


def prose(page: Path) -> str:
    return BLOCK.sub("", page.read_text())


def script(page: str) -> str:
    """The page's commands for Bash. Python blocks that follow one another share an interpreter."""
    parts = ["trap 'jobs -p | xargs -r kill' EXIT\n"]
    commands = [block for block in blocks(page) if block[0] != "text"]
    for language, group in groupby(commands, key=lambda block: block[0]):
        code = "".join(text for _, text in group)
        if language == "python":
            code = f"python -c {shlex.quote(code)}\n"
        else:
            for command, stand_in in STAND_INS.items():
                code = re.sub(rf"^{command}( +#.*)?$", stand_in, code, flags=re.MULTILINE)
        parts.append(code)
    return "".join(parts)


def follow(commands: str, folder: Path) -> str:
    """Runs the commands in a folder that looks like a clone, with an HTTP port of their own. Returns their stdout."""
    for name in ("examples", "scripts"):
        (folder / name).symlink_to(ROOT / name)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    with subprocess.Popen(
        ["bash", "-euo", "pipefail", "-c", commands.replace("localhost:8470", address)],
        cwd=folder,
        env=os.environ | {"FRESHET_HTTP_LISTEN": address, "PYTHONDONTWRITEBYTECODE": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as shell:
        try:
            out, err = shell.communicate(timeout=240)
        except subprocess.TimeoutExpired:
            os.killpg(shell.pid, signal.SIGKILL)
            out, err = shell.communicate()
    assert shell.returncode == 0, out + err + "".join(log.read_text() for log in folder.glob("*.log"))
    return out


@pytest.fixture(scope="module")
def outputs(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[dict[str, Future[str]]]:
    """Follows the selected pages two at a time, since a guide spends much of its time waiting."""
    selected = {item.name for item in request.session.items}
    pages = [page for page in GUIDES if f"test_a_guide_works_as_it_says[{page}]" in selected]
    installs = re.findall(r"^sudo apt install (.*)", "".join((ROOT / page).read_text() for page in pages), re.MULTILINE)
    subprocess.run([ROOT / "scripts/install-packages", *" ".join(installs).split()], check=True)
    with ThreadPoolExecutor(2) as pool:
        yield {page: pool.submit(follow, script(page), tmp_path_factory.mktemp("guide")) for page in pages}


@pytest.mark.parametrize("page", GUIDES)
def test_a_guide_works_as_it_says(page: str, outputs: dict[str, Future[str]]) -> None:
    output = outputs[page].result()
    for pattern in GUIDES[page]:
        assert re.search(pattern, output), f"{pattern} is not in:\n{output}"


@pytest.mark.parametrize("page", GUIDES)
def test_every_command_stands_in_a_block_that_is_run(page: str) -> None:
    command = r"(sudo|apt|pip|python3?|curl|kcat|docker|npm|freshet \w+) |scripts/|\.ci/"
    for (before, _), (language, text) in pairwise([("text", ""), *blocks(page)]):
        assert language in ("sh", "python") or (language == "text" and before != "text"), text
    text = prose(ROOT / page)
    assert not re.findall(r"```|~~~|\n\n(?: {4}|\t).*", text), "a block is indented, or fenced in another way"
    assert not [span for span in re.findall(r"`([^`]+)`", text) if re.match(command, span)]


def test_every_guide_in_the_readme_is_followed() -> None:
    (row,) = re.findall(r"^\| Follow a guide \|.*", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert {"README.md", *re.findall(r"\]\((.*?)\)", row)} == set(GUIDES)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere() -> None:
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")]:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
    assert not broken, broken
