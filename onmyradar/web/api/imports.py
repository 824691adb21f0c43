"""Receives `onmyradar import` from another machine. The person confirms it in the preview."""

from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest
from django.urls import reverse

from onmyradar.core import limits
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.operations.sent_import import SentImport
from onmyradar.transfer.importer import uploads
from onmyradar.transfer.importer.choices import Choices
from onmyradar.web.api.bearer import bearer_view
from onmyradar.web.shell.middleware import declared_size
from onmyradar.web.transfer import forms


@bearer_view
def upload(request: HttpRequest, actor: Actor) -> dict[str, Any]:
    if declared_size(request) > limits.SENT_IMPORT_BYTES:
        raise RequestDataTooBig
    # `request.body` would apply the smaller limit of an ordinary request.
    sent = SentImport.model_validate_json(request.read())
    sent.require_within_limits()
    sources = sent.received()
    if not any(source.files for source in sources):
        raise Invalid("There is no Markdown file to import in the upload.")
    choices = Choices(prunes=sent.prune, takes_rules=sent.rules)
    choices.aim(sources, agent=sent.agent, company=sent.company, answer=sent.answer or "")
    query = forms.preselecting(choices)
    preview = reverse("import-upload", args=[uploads.keep(actor, sources)])
    if query:
        preview += f"?{query}"
    return {"preview": preview}
