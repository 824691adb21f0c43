"""How a brief stands against its repository. People and agents are shown this same value."""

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
        if self.state == State.BEHIND and self.binding:
            return f"{text.counted(self.binding.behind, 'commit')} behind"
        return self.state.label

    @property
    def for_agents(self) -> str:
        is_doubtful = self.is_bound and self.state != State.UP_TO_DATE
        return f"{self.label}: read the code before trusting it" if is_doubtful else self.label

    @property
    def is_stale(self) -> bool:
        return self.state in (State.BEHIND, State.DRIFT)

    @property
    def is_pending(self) -> bool:
        return self.binding is not None and self.binding.repository.is_checking


def judge(binding: Binding | None, *, is_latest: bool) -> Freshness:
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
    if binding.state == State.NOT_CHECKED:
        return "A check is queued."
    if binding.rewritten and binding.baseline_branch not in ("", binding.repository.branch):
        return f"It was verified on the branch {binding.baseline_branch}, which is no longer the one that is checked."
    if binding.rewritten:
        return f"The branch was rewritten: the baseline {binding.baseline[:7]} is no longer in its history."
    if binding.missing_paths:
        return f"Missing from the branch: {', '.join(binding.missing_paths)}."
    return f"{'Commits have' if binding.behind else 'No commit has'} touched what it covers since {binding.baseline[:7]}."
