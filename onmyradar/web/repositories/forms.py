from onmyradar.repositories import locations
from onmyradar.web.shell.forms import Form, Text


class RepositoryForm(Form):
    location = Text(locations.clean_location)
    branch = Text(locations.clean_branch_or_default)
    agent = Text()


class RepositoryChangeForm(Form):
    location = Text()  # Left empty, it stays as it is.
    branch = Text(locations.clean_branch_or_default)


class LinkForm(Form):
    agent = Text()


class BindingForm(Form):
    paths = Text()
