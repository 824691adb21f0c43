"""Say how a brief stands against its repository. People and agents see the same answer."""

from dataclasses import dataclass

from onmyradar.briefs.models import Binding, State
from onmyradar.core import text


@dataclass(frozen=True)
class Freshness:
    state: State
    why: str
    binding: Binding | None = None
    is_bound: bool = True

    @property
    def label(self) -> str:
        """Return the state in a few words, such as "up to date" or "3 commits behind"."""
        if self.state == State.BEHIND and self.binding:
            return f"{text.counted(self.binding.behind, 'commit')} behind"
        return self.state.label

    @property
    def for_agents(self) -> str:
        """Return the label, with a warning if the brief is bound but not known to be up to date."""
        if self.is_bound and self.state != State.UP_TO_DATE:
            return f"{self.label}: read the code before trusting it"
        return self.label

    @property
    def is_stale(self) -> bool:
        return self.state in (State.BEHIND, State.DRIFT)

    @property
    def is_pending(self) -> bool:
        """Say whether a check of the brief's repository is queued or running."""
        return self.binding is not None and self.binding.repository.is_checking


OF_A_PROPOSAL = Freshness(State.NOT_CHECKED, "This is your proposal. It waits for review.")


def judge(binding: Binding | None, *, is_latest: bool) -> Freshness:
    """Return a brief's freshness from what the last check stored in its binding."""
    if binding is None:
        return Freshness(State.NOT_CHECKED, "It is not bound to a repository.", is_bound=False)
    if not is_latest:
        return Freshness(State.NOT_CHECKED, "Only the newest revision is checked.")
    if binding.repository.error:
        return Freshness(
            State.NOT_CHECKED, "The last check failed. An administrator can see why.", binding
        )
    return Freshness(State(binding.state), _why(binding), binding)


def _why(binding: Binding) -> str:
    """Return a sentence that explains the binding's state."""
    if binding.state == State.NOT_CHECKED:
        return "A check is queued."
    if binding.rewritten and binding.baseline_branch not in ("", binding.repository.branch):
        return (
            f"It was verified on the branch {binding.baseline_branch}, which is no longer the one "
            "that is checked."
        )
    if binding.rewritten:
        return (
            "The branch was rewritten: "
            f"the baseline {binding.baseline[:7]} is no longer in its history."
        )
    causes = []
    if binding.missing_paths:
        causes.append(f"Missing from the branch: {', '.join(binding.missing_paths)}.")
    if binding.code_changes:
        causes.append(f"Code changed: {'; '.join(binding.code_changes)}.")
    if causes:
        return " ".join(causes)
    commits = "Commits have" if binding.behind else "No commit has"
    return f"{commits} touched what it covers since {binding.baseline[:7]}."
