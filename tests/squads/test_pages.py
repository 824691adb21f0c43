from onmyradar.squads import layers


def test_state_pages_follow_a_rename(web, owner, agent, squad):
    web.post("/agents/owner/backend/settings/", {"name": "api"})
    for page in ("", "edit/", "history/?from=1&to=1"):
        assert (
            web.get(f"/agents/owner/backend/state/{page}").url == f"/agents/owner/api/state/{page}"
        )
    web.post(
        "/agents/owner/backend/state/edit/",
        {"body": "Typed before the rename", "base": 1},
        follow=True,
    )
    assert layers.get(owner.actor, agent, "state").body == "Typed before the rename"


def test_the_export_address_downloads_the_zip(web, squad):
    assert web.get(f"/squads/{squad.company_id}/_export/")["Content-Type"] == "application/zip"
