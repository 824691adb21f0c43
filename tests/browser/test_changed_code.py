"""The marks that a repository gives a memory, on its page."""

from playwright.sync_api import expect

from onmyradar.agents.models import LoadSession
from onmyradar.briefs import checks, linking
from onmyradar.repositories import repositories
from tests.repositories.test_changed_code import CODE, LIMIT
from tests.support import build


def test_settle_changed_code_by_keyboard(
    visit, admin, owner, agent, bot, repo, serious_faults, settings, tmp_path
):
    settings.DATA_FOLDER = tmp_path / "data"
    repo.write("Add uploads", {"src/uploads.py": CODE})
    linking.add(admin.actor, location=str(repo.path), agent="backend")
    checks.run_due()
    LoadSession.objects.update(branch="thumbnails")
    build.memory(bot, agent, body=f"{LIMIT} Call `resize_image()`, then `make_thumbnail`.")
    repo.write("Raise the limit", {"src/uploads.py": "MAX_UPLOAD_MB = 100"})
    repositories.queue_every_check()
    checks.run_due()

    page = visit(owner, "/agents/owner/backend/memory/note/")
    notice = page.get_by_role("form", name="Code changed")
    expect(notice).to_contain_text("MAX_UPLOAD_MB 50 → 100")
    expect(notice).to_contain_text("resize_image was removed")
    assert serious_faults(page) == []
    notice.get_by_role("button", name="It is deliberate").press("Enter")
    expect(notice).to_have_count(0)
    expect(page.get_by_role("form", name="From a branch")).to_contain_text("on thumbnails")
