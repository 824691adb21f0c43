"""Reads a page's forms, to send them as a browser would."""

from html.parser import HTMLParser


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.found, self._textarea = [], None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.found.append((given, {}))
        elif self.found and "name" in given and "form" not in given:
            fields = self.found[-1][1]
            if tag == "textarea":
                self._textarea = fields[given["name"]] = [""]
            elif tag == "input" and (
                given.get("type") not in ("checkbox", "radio") or "checked" in given
            ):
                fields.setdefault(given["name"], []).append(given.get("value") or "")

    def handle_data(self, data):
        if self._textarea:
            self._textarea[0] = data.removeprefix("\n")

    def handle_endtag(self, tag):
        self._textarea = None


def form_on(page, action):
    """The fields of the first form that posts to an address with this ending."""
    forms = _Forms()
    forms.feed(page.text)
    posting = (pair for pair in forms.found if pair[0].get("method") == "post")
    return next(fields for form, fields in posting if form.get("action", "").endswith(action))


def opened(client, address):
    return form_on(client.get(address), address)
