"""Finding and using the parts of the page."""

import pathlib
from urllib.parse import urlencode

from playwright.sync_api import expect

CYSTIC = '?drug : targets(?drug, ?protein), associated_with(?protein, "cystic fibrosis")'
ASTHMA = '?drug : treats(?drug, "asthma")'
NARROW = {"width": 390, "height": 800}

expect.set_options(timeout=15_000)


def link(address, query, **more):
    return f"{address}{'&' if '#' in address else '#'}{urlencode({'q': query, **more}, doseq=True)}"


def ask(page, address, query, **more):
    page.goto(link(address, query, **more))


def editor(page):
    return page.get_by_label("The same as text")


def predicted(page):
    return page.get_by_role("table", name="Predicted answers").get_by_role("button")


def known(page):
    return page.get_by_role("table", name="Known answers").get_by_role("button")


def evidence(page):
    return page.get_by_role("region", name="Evidence")


def button(page, name):
    return page.get_by_role("button", name=name)


def relations(page):
    return page.get_by_label("Relation", exact=True)


def add_condition(page, relation):
    """Gives the new row's field for names."""
    button(page, "+ condition").last.click()
    relations(page).last.select_option(label=relation)
    return page.get_by_label("Name of").last


def choose(field, name):
    field.fill(name)
    field.press("Enter")


def paste(field, text):
    field.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    field.page.evaluate("text => navigator.clipboard.writeText(text)", text)
    field.press("ControlOrMeta+v")


def downloaded(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return pathlib.Path(download.value.path()).read_bytes()


def hold(page, pattern):
    """Keeps the requests for such an address from the server. Each of the list that it gives can be let go."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held
