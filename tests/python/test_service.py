"""The wheel's service, on a state that Python has built."""

import subprocess
from pathlib import Path

from conftest import ROOT, Service, ids, wait_for


def test_the_service_goes_on_from_pythons_state(service: Service) -> None:
    # The topic has that fay chose a stove. That gas goes with one is history.
    wait_for(lambda: service.get("/v1/users/fay/events").text)
    assert ids(service.get("/v1/items/stove/neighbors").json())[0] == "gas"


def test_the_service_keeps_to_openapi_yaml(service: Service, tmp_path: Path) -> None:
    words = ["schemathesis", "--config-file", str(ROOT / "tests/python/schemathesis.toml"), "run"]
    words += [str(ROOT / "docs/openapi.yaml"), "--url", service.url, "-H", f"Authorization: Bearer {service.token}"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
