from django.urls import path

from onmyradar.web.review import findings, proposals, queue, redact, views
from onmyradar.web.shell.routes import AGENT

urlpatterns = [
    path("review/", queue.page, name="queue"),
    path("squads/<id:company_id>/_redact/", redact.in_company, name="company-redact"),
    path(f"{AGENT}/memory/<name:name>/clear/", findings.clear_suspect, name="memory-clear"),
    path(f"{AGENT}/review/", views.tab, name="review"),
    path(f"{AGENT}/review/keep/", queue.keep, name="review-keep"),
    path(f"{AGENT}/review/revert/", queue.revert, name="review-revert"),
    path(f"{AGENT}/review/adopt/", queue.adopt, name="review-adopt"),
    path(f"{AGENT}/review/change/", queue.card, name="review-card"),
    path(f"{AGENT}/review/proposals/<id:proposal_id>/", proposals.card, name="review-proposal"),
    path(f"{AGENT}/review/approve/", proposals.approve_session, name="review-approve"),
    path(f"{AGENT}/review/first/", proposals.set_review_first, name="review-first"),
    path(f"{AGENT}/review/editors/", queue.let_editors_settle, name="review-editors"),
    path(f"{AGENT}/memory/<name:name>/adopt/", queue.adopt_memory, name="memory-adopt"),
    path(f"{AGENT}/review/sessions/<slug:session_id>/", views.session, name="review-session"),
    path(
        f"{AGENT}/review/sessions/<slug:session_id>/undo/", views.undo_session, name="review-undo"
    ),
    path(f"{AGENT}/review/health/", findings.page, name="review-health"),
    path(f"{AGENT}/review/health/dismiss/", findings.dismiss, name="review-dismiss"),
    path(f"{AGENT}/review/health/count/", findings.count, name="health-count"),
    path(f"{AGENT}/review/health/delete/", findings.delete, name="health-delete"),
    path(f"{AGENT}/review/health/clear/", findings.clear_mark, name="health-clear"),
    path(f"{AGENT}/review/health/extend/", findings.extend, name="health-extend"),
    path(f"{AGENT}/review/health/keep/", findings.keep_one, name="health-keep"),
    path(f"{AGENT}/review/health/relink/", findings.relink, name="health-relink"),
    path(f"{AGENT}/review/merge/<name:name>/<name:other>/", findings.merge, name="review-merge"),
    path(f"{AGENT}/review/redact/", redact.in_agent, name="review-redact"),
]
