import pytest

from onmyradar.memories import reading, search
from tests.support import build

NOTES = {
    "job-locking": "Take `pg_advisory_xact_lock` before numbering invoices.",
    "tenants": "Query through TenantManager.for_org, never the default manager. See src/main.py.",
    "rerun": "验证用户身份后重跑gen-report脚本",
    "tokyo": "本番環境へのデプロイは金曜日を避ける。 배포는금요일에하지않는다",
    "cafe": "Le café de São Paulo ferme à midi; Straße. Проверка сборки.",
    "releases": (
        "Deployments are retried twice. Don't skip the configuration check. We chose C++ for it."
    ),
    "deploy": "One line.",
    "deploy-deploy-notes": (
        "Deploy, deploy and deploy: NOT on a-b days, and at 100% only. Commit 9f3a2c1d."
    ),
    "terse": "The maintainer wants short replies with no closing summary.",
}


@pytest.fixture
def notes(owner, agent):
    for name, body in NOTES.items():
        build.memory(owner.actor, agent, name, description="A note", body=body)


@pytest.fixture
def find(owner, agent):
    return lambda query: [
        memory.name
        for memory in search.fetch(
            reading.memories_in(agent), search.find(owner.actor, agent, query=query)
        )
    ]
