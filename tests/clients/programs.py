"""The four real clients: which versions, and how to point each at the stand-in and keep it from
calling out.

Nothing here mentions On My Radar. All that a client knows of it comes from `onmyradar init`.
"""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

from tests.clients.stand_in import Call, StandIn

FOLDER_VARIABLE = "ONMYRADAR_CLIENTS"  # Where npm has installed the packages.
_KEY = "made-up-key"


class Program:
    package = ""
    title = ""
    settings_folder = ""

    def __init__(self, home, project):
        self.home, self.project = home, project
        self.folder = home / self.settings_folder
        self.variables = {}

    def prepare(self):
        """Leaves the home folder as the client's first start would."""
        self.folder.mkdir(exist_ok=True)
        self.trust()

    def trust(self):
        """Answers yes to the client's question about a new folder, if it asks one."""

    def converse(self, prompt, *script, resume=False):
        """Runs one turn, and returns the requests that the model got."""
        assert [name for _, name in socket.if_nameindex()] == ["lo"], (
            "A client runs only where there is no network."
        )
        search_path = os.pathsep.join([str(Path(shutil.which("node")).parent), os.defpath])
        with StandIn(script) as model:
            command, variables = self.start(prompt, model.url, resume)
            env = {"HOME": str(self.home), "PATH": search_path} | variables | self.variables
            done = subprocess.run(
                command,
                env=env,
                cwd=self.project,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=180,
            )
        assert done.returncode == 0, done.stdout + done.stderr
        return model.requests


class ClaudeCode(Program):
    package = "@anthropic-ai/claude-code@2.1.358"
    title = "Claude Code"
    settings_folder = ".claude"

    def start(self, prompt, url, resume):
        variables = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": _KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            # As with Anthropic's own address, where it defers tools by default.
            "ENABLE_TOOL_SEARCH": "true",
        }
        return [
            _installed("@anthropic-ai/claude-code-*/claude"),
            "-p",
            prompt,
            *["--continue"] * resume,
            "--allowedTools=Bash",
        ], variables

    def shell(self, command):
        return Call("Bash", {"command": command})

    def read(self, path):
        return Call("Read", {"file_path": str(self.project / path)})


class Codex(Program):
    package = "@openai/codex@0.177.3"
    title = "Codex"
    settings_folder = ".codex"

    def trust(self):
        with (self.folder / "config.toml").open("a") as config:
            config.write(f'\n[projects."{self.project}"]\ntrust_level = "trusted"\n')

    def start(self, prompt, url, resume):
        settings = [
            'model_provider="stand-in"',
            'model_providers.stand-in={name="stand-in", '
            f'base_url="{url}/v1", wire_api="responses"}}',
            "check_for_update_on_startup=false",
            "analytics.enabled=false",
            'otel.metrics_exporter="none"',
            "features.plugins=false",
            "features.apps=false",
        ]
        # The flag stands for the person who trusts the hooks with /hooks.
        command = [
            _installed("@openai/codex-*/vendor/*/bin/codex"),
            "exec",
            "--dangerously-bypass-hook-trust",
        ]
        command += [f"--config={setting}" for setting in settings]
        return [*command, *["resume", "--last"] * resume, prompt], {}

    def read(self, path):
        return self.shell(f"cat {path}")

    def shell(self, command):
        return Call("exec", {"code": f'text(await tools.exec_command({{cmd: "{command}"}}))'})


class Gemini(Program):
    package = "@google/gemini-cli@0.72.0"
    title = "Gemini CLI"
    settings_folder = ".gemini"

    def prepare(self):
        super().prepare()
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "tools": {"useRipgrep": False},
        }
        (self.folder / "settings.json").write_text(json.dumps(settings, indent=2))

    def trust(self):
        (self.folder / "trustedFolders.json").write_text(
            json.dumps({str(self.project): "TRUST_FOLDER"})
        )

    def start(self, prompt, url, resume):
        command = [
            _installed(".bin/gemini"),
            "-m",
            "gemini-2.5-flash",
            "-p",
            prompt,
            *["--resume", "latest"] * resume,
            "--allowed-tools=run_shell_command",
        ]
        return command, {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": _KEY}

    def read(self, path):
        return Call("read_file", {"file_path": path})

    def shell(self, command):
        return Call("run_shell_command", {"command": command})


class Copilot(Program):
    package = "@github/copilot@1.0.102"
    title = "Copilot"
    settings_folder = ".copilot"

    def start(self, prompt, url, resume):
        command = [
            _installed("@github/copilot-*/copilot"),
            "--no-auto-update",
            "--allow-tool=shell",
            "-p",
            prompt,
            *["--continue"] * resume,
        ]
        return command, {
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_OFFLINE": "true",
        }

    def read(self, path):
        return Call("view", {"path": str(self.project / path)})

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})


PROGRAMS = (ClaudeCode, Codex, Gemini, Copilot)


def _installed(pattern):
    return str(min(Path(os.environ[FOLDER_VARIABLE], "node_modules").glob(pattern)))
