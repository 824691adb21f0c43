"""A Mac can install without a compiler, and `serve` says when search lacks the model."""

import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner
from packaging import tags
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

from onmyradar.cli import serve
from onmyradar.search import embedding_model

ROOT = Path(__file__).parents[2]
LOCKED = tomllib.loads((ROOT / "uv.lock").read_text())["package"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DARWIN_RELEASES = {12: "21.6.0", 13: "22.6.0", 14: "23.6.0", 26: "25.0.0"}


def mac(machine, macos, python):
    """Return the values that a marker sees on this Mac."""
    return {
        "sys_platform": "darwin",
        "platform_system": "Darwin",
        "platform_machine": machine,
        "platform_release": DARWIN_RELEASES[macos],
        "python_version": f"3.{python}",
        "python_full_version": f"3.{python}.9",
    }


def installed_from_lock(environment):
    """Return by name the locked packages that `make run` installs."""
    installed = {}
    followed = set()
    wanted = [{"name": "onmyradar", "extra": ["semantic"]}]
    while wanted:
        edge = wanted.pop()
        if str(edge) in followed:
            continue
        followed.add(str(edge))
        if "marker" in edge and not Marker(edge["marker"]).evaluate(environment):
            continue
        versions = {each["version"]: each for each in LOCKED if each["name"] == edge["name"]}
        package = versions[edge.get("version") or min(versions)]
        installed[package["name"]] = package
        wanted += package.get("dependencies", [])
        for extra in edge.get("extra", []):
            wanted += package["optional-dependencies"][extra]
    del installed["onmyradar"]
    return installed


def declared_runtimes(environment):
    runtimes = []
    for requirement in map(Requirement, PROJECT["optional-dependencies"]["semantic"]):
        if requirement.name != "onnxruntime":
            continue
        if not requirement.marker or requirement.marker.evaluate(environment):
            runtimes.append(requirement)
    return runtimes


@pytest.mark.parametrize("python", [11, 12, 13, 14])
@pytest.mark.parametrize("macos", DARWIN_RELEASES)
@pytest.mark.parametrize("machine", ["x86_64", "arm64"])
def test_a_mac_gets_only_wheels_and_keeps_the_model_where_it_can(machine, macos, python):
    platforms = list(tags.mac_platforms((macos, 0), machine))
    usable = set(tags.cpython_tags((3, python), [f"cp3{python}"], platforms))
    usable.update(tags.compatible_tags((3, python), f"cp3{python}", platforms))
    environment = mac(machine, macos, python)
    installed = installed_from_lock(environment)
    for name, package in installed.items():
        offered = set()
        for wheel in package.get("wheels", []):
            offered |= parse_wheel_filename(wheel["url"].rpartition("/")[2])[3]
        assert offered & usable, f"{name} {package['version']} has no wheel"

    has_model = (machine == "arm64" and macos >= 14) or (macos >= 13 and python < 14)
    assert ("onnxruntime" in installed) == has_model
    assert len(declared_runtimes(environment)) == int(has_model)


@pytest.mark.parametrize("release", ["6.1.0-13-amd64", "5.15.167.4-microsoft-WSL2", "4.4.0"])
def test_linux_keeps_the_model_whatever_its_release_is_called(release):
    [runtime] = declared_runtimes({"sys_platform": "linux", "platform_release": release})
    assert "99" in runtime.specifier


def test_no_marker_makes_pip_read_a_linux_release_as_a_version():
    # The newest `packaging` forgives this, so evaluating the markers here would not show it.
    for requirement in PROJECT["optional-dependencies"]["semantic"]:
        assert "platform_release <" not in requirement
        assert "platform_release >" not in requirement


@pytest.mark.parametrize(
    ("platform", "missing", "is_on", "cause"),
    [
        ("darwin", ["onnxruntime"], True, "onnxruntime is not available for this Mac"),
        ("darwin", ["onnxruntime", "numpy"], True, "the extra “semantic” is not installed"),
        ("linux", ["onnxruntime"], True, "the extra “semantic” is not installed"),
        ("linux", ["onnxruntime"], False, ""),
        ("linux", [], True, ""),
    ],
)
def test_serve_says_what_is_missing(db, settings, monkeypatch, platform, missing, is_on, cause):
    settings.SEMANTIC = is_on
    monkeypatch.setattr(embedding_model, "_loaded", {})
    monkeypatch.setattr(embedding_model, "find_spec", lambda package: package not in missing)
    for step in (
        "prepare_database",
        "_require_free_port",
        "installation.note_binding",
        "jobs.start",
    ):
        monkeypatch.setattr(f"onmyradar.cli.serve.{step}", lambda *_, **__: None)
    monkeypatch.setattr(serve.connection, "close", lambda: None)
    monkeypatch.setattr("uvicorn.run", lambda *_, **__: None)
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(sys, "platform", platform)
        result = CliRunner().invoke(serve.serve, catch_exceptions=False)
    assert result.output.count("words alone") == int(bool(cause))
    assert cause in result.output
