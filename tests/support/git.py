import subprocess


class Repo:
    """A real repository on `main`, with one commit."""

    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "-q", "-b", "main")
        self.commit("First", "src/api.py", "deploy/run.sh", "README.md")

    def git(self, *arguments):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *map(str, arguments)]
        return subprocess.run(command, cwd=self.path, check=True, capture_output=True, text=True).stdout

    def commit(self, subject, *paths):
        for path in paths:
            (self.path / path).parent.mkdir(parents=True, exist_ok=True)
            (self.path / path).write_text(subject)
        self.git("add", "-A")
        self.git("commit", "-qm", subject)
