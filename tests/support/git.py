import subprocess


class Repo:
    """A real repository on `main`, with one commit."""

    def __init__(self, path, *options):
        self.path = path
        path.mkdir(exist_ok=True)
        self.git("init", "-q", "-b", "main", *options)
        self.commit("First", "src/api.py", "deploy/run.sh", "README.md")

    def git(self, *arguments):
        command = [
            "git",
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            *map(str, arguments),
        ]
        return subprocess.run(
            command, cwd=self.path, check=True, capture_output=True, text=True
        ).stdout

    @property
    def head(self):
        return self.git("rev-parse", "HEAD").strip()

    def move(self, old, new):
        (self.path / new).parent.mkdir(parents=True, exist_ok=True)
        self.git("mv", old, new)
        self.commit(f"Move {old}")

    def remove(self, path):
        self.git("rm", "-rq", path)
        self.commit(f"Remove {path}")

    def write(self, subject, files):
        """Commit these texts, by path. Without a subject, only write them."""
        for path, content in files.items():
            (self.path / path).parent.mkdir(parents=True, exist_ok=True)
            (self.path / path).write_text(content)
        if subject:
            self.commit(subject)

    def commit(self, subject, *paths):
        for path in paths:
            (self.path / path).parent.mkdir(parents=True, exist_ok=True)
            (self.path / path).write_text(f"{subject} in {path}")
        self.git("add", "-A")
        self.git("commit", "-qm", subject)
