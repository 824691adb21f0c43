from onmyradar.web.shell.forms import Form, Text


class AccessForm(Form):
    prompt_access = Text()
    memory_access = Text()


class InviteForm(AccessForm):
    username = Text()


class TeamForm(AccessForm):
    audience = Text()
