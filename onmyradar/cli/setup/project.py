"""The project that `init` runs in, and its workspace file."""

from pathlib import Path

from onmyradar.cli import workspace
from onmyradar.cli.setup import settings_file, toml
from onmyradar.core import checkouts
from onmyradar.core.refusals import Invalid
from onmyradar.transfer.formats import decoding
from onmyradar.transfer.local import claude_folders


class Project:
    def __init__(self) -> None:
        here = Path.cwd()
        if here == Path.home().resolve():
            raise Invalid("This is your home folder. Run the command in a project's repository.")
        checkout = checkouts.around(here)
        self.root = self.main_root = here
        self.remote = ""
        if checkout:
            self.root = checkout.root
            self.main_root = checkout.main_root
            self.remote = checkout.remote()
        self.file = self.root / workspace.FILE_NAME
        for folder in (here, *here.parents):
            if folder.is_relative_to(self.root) and (folder / workspace.FILE_NAME).is_file():
                self.file = folder / workspace.FILE_NAME
                break
        self.agent: str = workspace.nearest(here).for_load.get("agent", "")

    def name(self) -> str:
        return claude_folders.owner_of(self.root, self.root)[1]

    def diff(self, address: str, *, is_same_agent: bool) -> list[str]:
        return settings_file.diff(self.file, self._text(), self._text_with(address, is_same_agent))

    def save(self, address: str, *, is_same_agent: bool) -> None:
        # A repository comes from anyone, and its link could lead to any of the person's files.
        if not self.file.resolve().is_relative_to(self.root):
            raise Invalid(
                f"{self.file} is a link that leaves the project. Remove it, "
                "or edit what it leads to."
            )
        text = self._text_with(address, is_same_agent)
        if self._text():
            data = decoding.encode_like(self.file.read_bytes(), text)
        else:
            data = text.encode()
        settings_file.write(self.file, data, new_mode=0o666)

    def _text(self) -> str:
        if not self.file.is_file():
            return ""
        return decoding.decode(self.file.read_bytes()).text

    def _text_with(self, address: str, is_same_agent: bool) -> str:
        text = self._text()
        values = toml.loads(text)
        if "briefs" in values and "agent" in values and not is_same_agent:
            text = toml.remove(text, ("briefs",))  # They are another agent's.
        if "agent" in values:
            return toml.put(text, ("agent",), address)
        return toml.put("", ("agent",), address) + text
