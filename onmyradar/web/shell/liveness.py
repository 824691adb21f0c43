from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse

from onmyradar.accounts import users


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        users.admins().exists()
    except DatabaseError:
        return HttpResponse(
            "The database is not answering.\n", status=503, content_type="text/plain"
        )
    return HttpResponse("ok\n", content_type="text/plain")
