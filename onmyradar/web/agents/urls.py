from django.urls import path

from onmyradar.web.agents import overview, prompt, usage, views
from onmyradar.web.shell.routes import AGENT

urlpatterns = [
    path("agents/", overview.index, name="agents"),
    path("agents/_new/", views.new, name="agent-new"),
    path("agents/_deleted/<id:agent_id>/restore/", views.restore, name="agent-restore"),
    path(f"{AGENT}/", views.home, name="agent"),
    path(f"{AGENT}/standing/", overview.standing, name="agent-standing"),
    path(f"{AGENT}/usage/", usage.tab, name="usage"),
    path(f"{AGENT}/settings/", views.settings, name="agent-settings"),
    path(f"{AGENT}/settings/also-reads/", views.choose_also_reads, name="agent-also-reads"),
    path(f"{AGENT}/delete/", views.delete, name="agent-delete"),
    path(f"{AGENT}/prompt/", prompt.read, name="prompt"),
    path(f"{AGENT}/prompt/edit/", prompt.edit, name="prompt-edit"),
    path(f"{AGENT}/prompt/history/", prompt.history, name="prompt-history"),
    path(f"{AGENT}/prompt/lock/", prompt.lock, name="prompt-lock"),
]
