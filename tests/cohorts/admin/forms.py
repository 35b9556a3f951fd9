"""Filling in the cohort form from its own HTML, as a browser would."""

from html.parser import HTMLParser

from django.urls import reverse


class FormValues(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.values, self.select, self.textarea = {}, None, None
        self.feed(html[html.index('id="cohort_form"') :])

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        name = attributes.get("name")
        if tag == "input" and attributes["type"] != "checkbox":
            self.values.setdefault(name, []).append(attributes.get("value") or "")
        elif tag == "input" and "checked" in attributes:
            self.values.setdefault(name, []).append(attributes.get("value", "on"))
        elif tag == "select":
            self.select = name
        elif tag == "option" and self.select and ("selected" in attributes or self.select not in self.values):
            self.values[self.select] = [attributes["value"]]
        elif tag == "textarea":
            self.textarea = name

    def handle_data(self, text):
        if self.textarea:
            self.values[self.textarea] = [text.removeprefix("\n").replace("\r\n", "\n").replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        self.textarea = None
        if tag == "select":
            self.select = None


def add_url(workspace, starter=None):
    return f"{reverse('admin:cohorts_cohort_add')}?workspace={workspace.slug}" + (
        f"&starter={starter}" if starter else ""
    )


def change_url(cohort):
    return reverse("admin:cohorts_cohort_change", args=[cohort.pk])


def filled(client, url, **changes):
    """`criteria__0__name` stands for `criteria-0-name`. None unticks a box."""
    values = FormValues(client.get(url).text).values | {name.replace("__", "-"): each for name, each in changes.items()}
    return {name: value for name, value in values.items() if value is not None}


def submit(client, url, **changes):
    return client.post(url, filled(client, url, **changes))
