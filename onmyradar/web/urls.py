"""Every route. Pages beside a name start with `_`, which no name does, so a memory may be called `new`."""

from django.contrib.auth.views import LogoutView
from django.urls import URLPattern, include, path, register_converter
from django.urls.converters import IntConverter, StringConverter
from django.views.generic import RedirectView

from onmyradar.web import (
    accounts,
    agents,
    briefs,
    connect,
    documents,
    errors,
    findings,
    folders,
    health,
    layers,
    memories,
    memory_list,
    memory_trash,
    prompt,
    radars,
    redaction,
    repositories,
    review,
    search,
    sharing,
    squads,
    transfer,
    what_loads,
)


class NameConverter(StringConverter):
    regex = "[a-z0-9][a-z0-9._-]*"


class IdConverter(IntConverter):
    regex = "[0-9]{1,15}"


register_converter(NameConverter, "name")
register_converter(IdConverter, "id")


def _layer(route: str, name: str) -> list[URLPattern]:
    return [
        path(route, layers.read, name=name),
        path(f"{route}edit/", layers.edit, name=f"{name}-edit"),
        path(f"{route}history/", layers.history, name=f"{name}-history"),
    ]


_company = [
    path("", squads.company, name="company"),
    path("_members/", squads.add_member, name="company-members"),
    path("_members/<name:username>/remove/", squads.remove_member, name="company-member-remove"),
    path("_export/", squads.export, name="company-export"),
    path("_export/preview/", squads.export_preview, name="company-export-preview"),
    path("_redact/", redaction.in_company, name="company-redact"),
    path("_delete/", squads.delete, name="company-delete"),
    *_layer("_layers/<name:kind>/", "company-layer"),
    path("<name:squad>/", squads.squad_page, name="squad"),
    path("<name:squad>/_delete/", squads.delete, name="squad-delete"),
    *_layer("<name:squad>/_layers/<name:kind>/", "squad-layer"),
]

_agent = [
    path("", agents.home, name="agent"),
    path("settings/", agents.settings, name="agent-settings"),
    path("delete/", agents.delete, name="agent-delete"),
    path("export/", transfer.export, name="export"),
    path("preview/", documents.preview, name="preview"),
    path("prompt/", prompt.read, name="prompt"),
    path("prompt/edit/", prompt.edit, name="prompt-edit"),
    path("prompt/history/", prompt.history, name="prompt-history"),
    path("prompt/lock/", prompt.lock, name="prompt-lock"),
    path("memory/", what_loads.show_load, name="memories"),
    path("memory/_rows/", memory_list.rows, name="memory-rows"),
    path("memory/_completions/", memory_list.completions, name="memory-completions"),
    path("memory/_new/", memories.new, name="memory-new"),
    path("memory/_act/", memories.act, name="memory-act"),
    path("memory/_undo/", memory_trash.undo, name="memory-undo"),
    path("memory/_deleted/", memory_trash.index, name="memory-deleted"),
    path("memory/_deleted/<id:memory_id>/", memory_trash.restore, name="memory-restore"),
    path("memory/<name:name>/", memories.read, name="memory"),
    path("memory/<name:name>/edit/", memories.edit, name="memory-edit"),
    path("memory/<name:name>/history/", memories.history, name="memory-history"),
    path("memory/<name:name>/copy/", radars.copy_memory, name="memory-copy"),
    path("memory/<name:name>/clear/", findings.clear_suspect, name="memory-clear"),
    path("review/", review.tab, name="review"),
    path("review/keep/", review.keep, name="review-keep"),
    path("review/revert/", review.revert, name="review-revert"),
    path("review/sessions/<slug:session_id>/", review.session, name="review-session"),
    path("review/sessions/<slug:session_id>/undo/", review.undo_session, name="review-undo"),
    path("review/health/", findings.page, name="review-health"),
    path("review/health/dismiss/", findings.dismiss, name="review-dismiss"),
    path("review/merge/<name:name>/<name:other>/", findings.merge, name="review-merge"),
    path("review/redact/", redaction.in_agent, name="review-redact"),
    path("briefs/", briefs.index, name="briefs"),
    path("briefs/_rows/", briefs.rows, name="brief-rows"),
    path("briefs/_new/", briefs.new, name="brief-new"),
    path("briefs/<name:name>/", briefs.read, name="brief"),
    path("briefs/<name:name>/edit/", briefs.edit, name="brief-edit"),
    path("briefs/<name:name>/history/", briefs.history, name="brief-history"),
    path("briefs/<name:name>/rename/", briefs.rename, name="brief-rename"),
    path("briefs/<name:name>/delete/", briefs.delete, name="brief-delete"),
    path("briefs/<name:name>/freshness/", briefs.freshness, name="brief-freshness"),
    *_layer("state/", "state"),
    path("sharing/", sharing.tab, name="sharing"),
    path("sharing/invite/", sharing.invite, name="share-invite"),
    path("sharing/people/<name:username>/", sharing.change, name="share-change"),
    path("sharing/people/<name:username>/revoke/", sharing.revoke, name="share-revoke"),
    path("sharing/follow/", sharing.follow, name="share-follow"),
    path("sharing/updates/", sharing.review, name="share-updates"),
    path("sharing/leave/", sharing.leave, name="share-leave"),
]

_folder = [
    path("", folders.overview, name="folder"),
    path("rows/", folders.rows, name="folder-rows"),
    path("new/", folders.new, name="folder-new"),
    path("reveal/", folders.reveal, name="folder-reveal"),
    path("import/", folders.import_folder, name="folder-import"),
    path("files/<path:name>/", folders.edit, name="folder-file"),
    path("delete/<path:name>/", folders.delete, name="folder-delete"),
]

_radar = [
    path("", radars.feed, name="radar"),
    path("members/", radars.members, name="radar-members"),
    path("members/<name:username>/remove/", radars.remove_member, name="radar-member-remove"),
    path("rename/", radars.rename, name="radar-rename"),
    path("delete/", radars.delete, name="radar-delete"),
    path("blips/<id:blip_id>/", radars.read_blip, name="blip"),
    path("blips/<id:blip_id>/edit/", radars.edit_blip, name="blip-edit"),
    path("blips/<id:blip_id>/delete/", radars.delete_blip, name="blip-delete"),
]

_repository = [
    path("", repositories.detail, name="repository"),
    path("bind/", repositories.bind, name="repository-bind"),
    path("unbind/<id:brief_id>/", repositories.unbind, name="repository-unbind"),
    path("check/", repositories.check, name="repository-check"),
    path("remove/", repositories.remove, name="repository-remove"),
]

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="agents"), name="home"),
    path("healthz", health.healthz, name="healthz"),
    path("login/", accounts.SignIn.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("join/<slug:secret>/", accounts.join, name="join"),
    path("account/", accounts.account, name="account"),
    path("people/", accounts.people, name="people"),
    path("people/<name:username>/active/", accounts.set_active, name="person-active"),
    path(
        "people/_invitations/<id:invitation_id>/withdraw/",
        accounts.withdraw_invitation,
        name="invitation-withdraw",
    ),
    path("connect/", connect.connect, name="connect"),
    path("connect/tokens/<id:token_id>/revoke/", connect.revoke, name="token-revoke"),
    path("connect/apps/<id:connection_id>/revoke/", connect.revoke_app, name="app-revoke"),
    path("connect/status/", connect.status, name="connect-status"),
    path("", include("onmyradar.web.oauth")),
    path("repositories/", repositories.index, name="repositories"),
    path("repositories/<id:repository_id>/", include(_repository)),
    path("inbox/", radars.inbox, name="inbox"),
    path("inbox/invitations/<id:grant_id>/", sharing.invitation, name="invitation"),
    path("radars/", radars.index, name="radars"),
    path("preview/", documents.plain_preview, name="plain-preview"),
    path("radars/<id:radar_id>/", include(_radar)),
    path("folders/", folders.index, name="folders"),
    path("folders/<slug:key>/", include(_folder)),
    path("squads/", squads.index, name="squads"),
    path("squads/<id:company_id>/", include(_company)),
    path("search/", search.everywhere, name="search"),
    path("agents/", agents.index, name="agents"),
    path("agents/_new/", agents.new, name="agent-new"),
    path("agents/_import/", transfer.upload, name="import"),
    path("agents/_import/<id:upload_id>/", transfer.preview_or_import, name="import-upload"),
    path("agents/_deleted/<id:agent_id>/restore/", agents.restore, name="agent-restore"),
    path("agents/<name:owner>/<name:agent>/", include(_agent)),
]

handler400 = errors.bad_request
handler404 = errors.not_found
handler500 = errors.server_error
