from onmyradar.repositories import locations
from onmyradar.web.shell.forms import Form, Text


class RepositoryForm(Form):
    location = Text(locations.clean_location)
    branch = Text(locations.clean_branch)


class RepositoryChangeForm(RepositoryForm):
    location = Text()  # Left empty, it stays as it is.


class BindingForm(Form):
    paths = Text()
