"""The page loses no work, and has no dead ends."""

import re
from urllib.parse import urlsplit

import pytest
from driving import (
    ASTHMA,
    CYSTIC,
    NARROW,
    add_condition,
    ask,
    button,
    choose,
    editor,
    evidence,
    hold,
    known,
    paste,
    predicted,
    relations,
)
from playwright.sync_api import expect

SEARCH = re.compile("/api/(page/names|search)")
ANSWERS = re.compile("/api/(page/answers|ask-apart)")


@pytest.mark.parametrize(
    ("menu", "keys"), [("Kind of answer", "Up Down"), ("Relation", "Down Up"), ("Target", "Up Down")]
)
def test_arrowing_through_a_menu_and_back_loses_nothing(page, address, menu, keys):
    query = "?drug : targets(?drug, ?protein), associated_with(?protein, $list)"
    ask(page, address, query, **{"list.list": "asthma\ngout"})
    expect(page.get_by_text("2 of 2 entries matched")).to_be_visible()
    select = page.get_by_label(menu, exact=True).first
    for key in keys.split():
        before = editor(page).input_value()
        select.press(f"Arrow{key}")
        expect(editor(page)).not_to_have_value(before)
    expect(editor(page)).to_have_value(query)
    expect(page.get_by_label("The list list")).to_have_value("asthma\ngout")


def test_a_row_that_no_longer_fits_is_kept_and_marked(page, address):
    ask(page, address, ASTHMA)
    relations(page).select_option(label="targets → Protein")
    expect(page.get_by_text("Not used: asthma does not fit here")).to_be_visible()
    expect(editor(page)).to_have_value("")


def test_back_undoes_each_change(page, address):
    ask(page, address, CYSTIC)
    button(page, "Remove this condition").first.click()
    expect(editor(page)).to_have_value("")
    page.go_back()
    expect(editor(page)).to_have_value(CYSTIC)

    add_condition(page, "causes → SideEffect")
    editor(page).press_sequentially("nonsense")
    page.go_back()
    expect(editor(page)).to_have_value(CYSTIC)
    expect(relations(page).last.locator(":checked")).to_have_text("causes → SideEffect")


@pytest.mark.parametrize("is_chosen", [True, False])
def test_the_first_click_after_a_name_lands(page, address, is_chosen):
    ask(page, address, ASTHMA)
    page.get_by_label("Name of").fill("gout")
    expect(page.get_by_role("listbox")).to_contain_text("gout")
    if is_chosen:
        page.keyboard.press("Enter")
        expect(button(page, "Remove gout")).to_be_visible()
    page.get_by_label("known only").click(delay=150)
    expect(editor(page)).to_have_value('?drug : known treats(?drug, {"asthma", "gout"})')


def test_enter_waits_for_the_suggestions_of_all_that_was_typed(page, awkward):
    ask(page, awkward, '?gene : interacts(?gene, "G1")')
    page.get_by_label("Name of").fill("IL2")
    expect(page.get_by_role("listbox").get_by_role("option").first).to_contain_text(re.compile("^IL2 "))
    held = hold(page, SEARCH)
    with page.expect_request(SEARCH):
        page.keyboard.insert_text("RA")
    page.keyboard.press("Enter")
    expect(page.locator(".chip")).to_have_count(1)
    held[0].continue_()
    expect(editor(page)).to_have_value('?gene : interacts(?gene, {"G1", "IL2RA"})')


@pytest.mark.parametrize(
    ("before", "key", "after", "whole"),
    [
        (
            '?d : treats(?d, "cyst',
            "i",
            'ma"), causes(?d, "cough")',
            '?d : treats(?d, "cystic fibrosis"), causes(?d, "cough")',
        ),
        ('?d : treats(?d, "ast', "h", '), causes(?d, "cough")', '?d : treats(?d, "asthma"), causes(?d, "cough")'),
        ("?d : t", "r", 'gets(?d, "asthma")', '?d : treats(?d, "asthma")'),
    ],
)
def test_a_completion_replaces_the_whole_word_at_the_cursor(page, address, before, key, after, whole):
    ask(page, address, before + after)
    editor(page).focus()
    editor(page).evaluate("(area, at) => area.setSelectionRange(at, at)", len(before))
    page.keyboard.type(key)
    page.get_by_role("listbox").get_by_role("option").first.click()
    expect(editor(page)).to_have_value(whole)


@pytest.mark.parametrize("text", ["D4,,drug 1, drug 2,", "D4, drug 1\ndrug 2", "1,2-dichloroethane, D4; 'drug 1'"])
@pytest.mark.parametrize("field", ["Name of", "The list"])
def test_a_list_with_commas_is_parted_wherever_it_is_pasted(page, awkward, text, field):
    ask(page, awkward, '?gene : "inhibits:in vitro"("drug 0", ?gene)')
    button(page, "Remove drug 0").click()
    if field == "The list":
        page.get_by_label("Target").select_option("list")
    paste(page.get_by_label(field), text)
    expect(page.get_by_text("3 of 3 entries matched")).to_be_visible()
    expect(known(page).filter(has_text="IL2")).to_have_count(1)


def test_a_failed_request_can_be_made_again(page, address):
    page.route(ANSWERS, lambda route: route.abort(), times=1)
    ask(page, address, CYSTIC)
    expect(page.get_by_text("cannot be reached")).to_be_visible()
    button(page, "Try again").click()
    expect(predicted(page)).to_have_count(10)


def test_a_stalled_request_says_so_and_can_be_made_again(page, address):
    ask(page, address, CYSTIC)
    expect(known(page).first).to_be_visible()
    page.route(ANSWERS, lambda route: None, times=1)
    editor(page).fill(ASTHMA)
    expect(page.get_by_text("has not answered yet")).to_be_visible()
    expect(page.get_by_text("Known answers")).to_be_hidden()
    button(page, "Try again").click()
    expect(known(page).filter(has_text="albuterol")).to_have_count(1)


def test_a_restart_with_a_new_token_asks_for_that_and_keeps_the_question(page, serve, model_file):
    first = serve("serve", model_file, "--allow-host", "lab.example")
    ask(page, first, CYSTIC)
    expect(predicted(page)).to_have_count(10)
    serve.stop(first)
    second = serve("serve", model_file, "--allow-host", "lab.example", port=urlsplit(first).port)
    choose(page.get_by_label("needs its token"), second)
    expect(editor(page)).to_have_value(CYSTIC)
    expect(predicted(page)).to_have_count(10)
    expect(page.get_by_text("was replaced")).to_have_count(0)


def is_on_screen(element):
    box = element.bounding_box()
    return box["x"] >= 0 and box["x"] + box["width"] <= NARROW["width"]


def test_suggestions_the_drawing_and_the_models_table_fit_a_phone(page, address):
    page.set_viewport_size(NARROW)
    ask(page, address, '?drug : targets(?drug, ?p), associated_with(?p, "depression")')
    page.get_by_label("Why not").fill("a")
    expect(page.get_by_role("listbox")).to_be_visible()
    assert is_on_screen(page.get_by_role("listbox"))

    drawing = evidence(page).get_by_role("img")
    assert is_on_screen(drawing) and drawing.bounding_box()["width"] >= 0.89 * float(drawing.get_attribute("width"))
    page.get_by_role("link", name="The model").click()
    row = page.get_by_role("row", name="treats")
    expect(row).to_contain_text("%")
    assert all(is_on_screen(cell) for cell in row.get_by_role("cell").all())


def test_each_number_of_an_enrichment_fits_a_phone(page, address):
    page.set_viewport_size(NARROW)
    ask(page, address, "?x : participates_in($hits, ?x)", rank="enrichment", **{"list.hits": "JAK1, JAK2, JAK3, TNF"})
    cells = page.get_by_role("table", name="Enrichment on known edges").get_by_role("row").nth(1).locator("td")
    expect(cells).to_have_count(5)
    assert all(is_on_screen(cell) for cell in cells.all())


def test_the_keyboard_reaches_why_not_before_the_rows_and_the_proof_soon_after(page, address):
    ask(page, address, CYSTIC)
    expect(evidence(page).get_by_role("heading")).to_be_visible()
    editor(page).focus()
    for part in (
        page.get_by_text("What if…"),
        page.get_by_label("Why not"),
        button(page, "Export as CSV"),
        predicted(page).first,
    ):
        page.keyboard.press("Tab")
        expect(part).to_be_focused()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(evidence(page).get_by_role("heading")).to_have_text(predicted(page).nth(1).inner_text())
    page.keyboard.press("Tab")
    assert page.evaluate("!document.activeElement.closest('table[aria-label^=Predicted]')")


def test_a_shared_address_shows_its_answer_however_far_down(page, address):
    ask(page, address, ASTHMA)
    button(page, "Show more").click()
    predicted(page).nth(29).click()
    name, other = predicted(page).nth(29).inner_text(), page.context.new_page()
    other.goto(page.url)
    expect(predicted(other).nth(29)).to_have_text(name)

    other.goto(page.url.replace("&top=50", ""))
    expect(predicted(other)).to_have_count(11)
    expect(other.locator("tr.chosen")).to_contain_text(re.compile(f"^30{name}"))


def test_a_shared_name_shows_as_the_name(page, awkward):
    ask(page, awkward, '?gene : "inhibits:in vitro"("D2", ?gene)')
    expect(page.locator(".chip")).to_contain_text(["twin"])
    page.get_by_label("Name of").fill("twin")
    page.get_by_role("option", name="twin D3").click()
    expect(page.locator(".chip")).to_contain_text(["twin", "twin"])
    expect(editor(page)).to_have_value('?gene : "inhibits:in vitro"({"D2", "D3"}, ?gene)')


def test_an_examples_title_names_its_relations(page, address):
    page.goto(address)
    titles = page.get_by_role("region", name="Examples").get_by_role("button")
    expect(titles).to_contain_text(
        ["Drug that treats", "that targets some Protein that is associated with", "but none that causes"]
    )
