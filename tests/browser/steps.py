from playwright.sync_api import expect


def press(scope, name):
    """Clicks the button or link with this label."""
    scope.get_by_role("button", name=name, exact=True).or_(
        scope.get_by_role("link", name=name, exact=True)
    ).click()


def confirmed(page, message):
    expect(page.locator("#toasts")).to_contain_text(message)


def pane(page):
    return page.locator("#detail")


def rows(page):
    return page.locator("#rows .row .name")


def body(page):
    return page.get_by_label("Body", exact=True)
