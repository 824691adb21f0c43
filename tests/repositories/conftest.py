import pytest

from onmyradar.briefs import checks, linking
from onmyradar.mcp import registry
from onmyradar.repositories import repositories
from onmyradar.repositories.models import Repository
from tests.support import build


@pytest.fixture(autouse=True)
def _own_mirrors(settings, tmp_path):
    settings.DATA_FOLDER = tmp_path / "data"


@pytest.fixture
def run_checks():
    def run():
        repositories.queue_every_check()
        assert checks.run_due()
        assert not Repository.objects.exclude(error="").values_list("error")

    return run


@pytest.fixture
def linked(admin, agent, repo, run_checks):
    repository = linking.add(admin.actor, location=str(repo.path), agent="backend")
    run_checks()
    return repository


@pytest.fixture
def call(owner, bot):
    return lambda tool, **given: registry.call(
        build.caller(owner), tool, {"session": bot.session_id} | given
    )
