from playwright.sync_api import expect

from onmyradar.memories import deliveries
from tests.review.test_proposals import Model
from tests.review.test_usage import lesson  # noqa: F401


def test_the_charts_have_tables_and_a_memory_names_who_got_it(owner, stranger, lesson, visit):  # noqa: F811
    Model(stranger).read("quokka")
    deliveries.save()
    page = visit(owner, "/agents/owner/backend/memory/")
    page.get_by_role("link", name="Usage").click()
    expect(page.get_by_role("heading", name="reached another’s 1 time")).to_be_visible()
    moments = page.get_by_role("table", name="Deliveries, by moment")
    expect(moments.get_by_role("row", name="Recall 1")).to_be_attached()
    page.get_by_role("link", name="quokka").click()
    expect(page.get_by_text("Recall in Claude Code")).to_be_visible()
