"""The page, as a biologist uses it."""

import pathlib
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

CYSTIC = '?drug : targets(?drug, ?protein), associated_with(?protein, "cystic fibrosis")'

expect.set_options(timeout=15_000)


def ask(page, address, query, **more):
    page.goto(f"{address}#{urlencode({'q': query, **more})}")


def editor(page):
    return page.get_by_label("The same as text")


def predicted(page):
    return page.get_by_role("table", name="Predicted answers").get_by_role("button")


def type_fields(page, first, *others):
    page.keyboard.type(first)
    for text in others:
        page.keyboard.press("Tab")
        page.keyboard.type(text)


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return pathlib.Path(download.value.path()).read_bytes()


def test_the_demo_opens_on_examples_that_have_answers(page, serve):
    page.goto(serve("demo", "--serve"))
    examples = page.get_by_role("region", name="Examples").get_by_role("button")
    expect(examples).to_have_count(4)
    for example in examples.all():
        with page.expect_response("**/ask-apart") as response:
            example.click()
        expect(predicted(page).first).to_have_text(response.value.json()["predicted"]["answers"][0]["name"])
    expect(page.get_by_text("hypotheses")).to_have_count(1)


def test_a_query_is_built_by_keyboard_and_its_proof_is_drawn(page, address):
    page.goto(address)
    page.get_by_role("button", name="+ condition").press("Enter")
    expect(page.get_by_label("Relation")).to_be_focused()
    assert not any(
        "associated" in option for option in page.get_by_label("Relation").get_by_role("option").all_inner_texts()
    )
    type_fields(page, "targ", "any")
    page.get_by_role("button", name="+ condition").first.press("Enter")
    expect(page.get_by_label("Relation").last).to_be_focused()
    type_fields(page, "assoc", "", "cystic fibrsis")
    expect(page.get_by_role("listbox").get_by_role("option").first).to_contain_text("cystic fibrosis")
    page.keyboard.press("Enter")
    expect(editor(page)).to_have_value(CYSTIC)

    predicted(page).filter(has_text="tezacaftor").press("Enter")
    evidence = page.get_by_role("region", name="Evidence")
    expect(evidence.get_by_role("list", name="Proofs")).to_contain_text(re.compile("tezacaftor targets CFTR predicted"))
    drawing = evidence.get_by_role("img", name="proof")
    expect(drawing).to_contain_text(re.compile("p [=>] 0"))
    expect(drawing.locator(".edge:not([stroke-dasharray])").first).to_be_attached()
    expect(drawing.locator(".edge[stroke-dasharray]").first).to_be_attached()
    assert downloaded(page, "Save as PNG").startswith(b"\x89PNG")
    image = downloaded(page, "Save as SVG")
    assert b"tezacaftor" in image and b"var(" not in image

    page.get_by_label("Why not").fill("warfarin")
    page.get_by_role("option", name=re.compile("^warfarin")).click()
    expect(evidence.get_by_role("heading")).to_have_text("warfarin")
    expect(evidence).to_contain_text(re.compile(r"predicted answer, number \d\d"))


def test_a_new_condition_gets_the_focus_though_the_last_change_is_not_yet_painted(page, address):
    page.goto(address)
    page.get_by_role("button", name="+ condition").click()
    page.get_by_label("Target").evaluate("""async (target) => {
        target.value = "thing";
        target.dispatchEvent(new Event("change"));
        await Promise.resolve();
        document.querySelector(".conditions .conditions .add button").click();
    }""")
    expect(page.get_by_label("Relation").nth(1)).to_be_focused()


@pytest.mark.parametrize(
    "query",
    [
        CYSTIC + ', not causes(?drug, "nausea"), ?drug != "ivacaftor"',
        '?p : (associated_with(?p, "asthma") or not associated_with(?p, "psoriasis")), '
        'known targets({"tofacitinib", "prednisolone"}, ?p)',
        '?x : treats(?x, "hypertension"), not (metabolized_by(?x, ?e), inhibits_enzyme("fluconazole", ?e))',
        '?x : ((targets(?x, ?p), associated_with(?p, "asthma")) or treats(?x, "asthma"))',
    ],
)
def test_the_builder_follows_the_text_and_writes_it_back(page, address, query):
    ask(page, address, query)
    box = page.get_by_label("known only").first
    box.check()
    expect(editor(page)).not_to_have_value(query)
    box.uncheck()
    expect(editor(page)).to_have_value(query)


def test_a_cycle_is_answered_though_the_builder_cannot_show_it(page, address):
    ask(page, address, "?drug : treats(?drug, ?d), targets(?drug, ?p), associated_with(?p, ?d)")
    expect(page.get_by_text("the builder cannot show")).to_be_visible()
    expect(predicted(page)).to_have_count(10)


def test_a_pasted_list_shows_what_is_not_matched_and_travels_in_the_link(page, address, browser):
    ask(page, address, CYSTIC)
    page.get_by_role("button", name="+ limit to names").last.click()
    page.get_by_label("Target").last.select_option("in a list")
    page.get_by_label("The list").fill("Tezacaftor\r\nimatinib\nno such drug\nasthma\n")
    expect(page.get_by_text("2 of 4 entries matched")).to_be_visible()
    expect(page.get_by_role("list", name="Not matched")).to_contain_text(
        re.compile("no such drug.*asthma: it is of kind Disease")
    )
    predicted(page).filter(has_text="imatinib").click()

    other = browser.new_page()
    other.goto(page.url)
    expect(predicted(other)).to_have_text(["tezacaftor", "imatinib"])
    expect(other.get_by_role("region", name="Evidence").get_by_role("heading")).to_have_text("imatinib")


def test_an_error_is_marked_in_place_and_completion_mends_it(page, address):
    ask(page, address, '?é : treats(?é, "astma")')
    expect(page.get_by_role("alert")).to_contain_text('did you mean "asthma"')
    expect(page.locator("mark")).to_have_text('"astma"')
    editor(page).fill("")
    editor(page).press_sequentially('?é : treats(?é, "asth')
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(['"asthma"'])
    page.keyboard.press("Enter")
    page.keyboard.type(")")
    expect(editor(page)).to_have_value('?é : treats(?é, "asthma")')
    expect(predicted(page)).to_have_count(10)
    expect(page.locator(".chip")).to_contain_text("asthma")


def test_names_that_hold_markup_or_formulas_stay_text(page, address):
    ask(page, address, CYSTIC, answer="DB00001")
    evidence = page.get_by_role("region", name="Evidence")
    for part in (
        page.get_by_role("table", name="Known answers"),
        evidence.get_by_role("heading"),
        evidence.get_by_role("img"),
        evidence.get_by_role("list", name="Properties"),
    ):
        expect(part).to_contain_text("<img src=x")
    page.get_by_label("Why not").fill("onerror")
    expect(page.get_by_role("listbox")).to_contain_text("<b>x</b>")
    links = [link.get_attribute("href") for link in page.locator("a.source").all()]
    assert page.locator("img").count() == 0 and page.title() == "example · kgask"
    assert set(links) == {"https://go.drugbank.com/drugs/DB00001"}
    assert ",'=1+1," in downloaded(page, "Export as CSV").decode() and b"<img" not in downloaded(page, "Save as SVG")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_both_views_fit_a_narrow_window_in_both_schemes(page, address, scheme):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme=scheme)
    overflow = "document.documentElement.scrollWidth - innerWidth"
    ask(page, address, CYSTIC)
    expect(page.get_by_role("img", name="proof")).to_be_visible()
    red = int(re.findall(r"\d+", page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor"))[0])
    assert page.evaluate(overflow) <= 0 and (red < 128) == (scheme == "dark")
    page.get_by_role("link", name="The model").click()
    expect(page.get_by_role("img", name="schema")).to_contain_text("Protein")
    expect(page.get_by_role("row", name=re.compile("treats"))).to_contain_text("%")
    assert page.evaluate(overflow) <= 0
    page.go_back()
    expect(editor(page)).to_have_value(CYSTIC)


def test_a_token_opens_the_page_and_leaves_the_address(page, browser, serve, model_file):
    address = serve("serve", model_file, "--allow-host", "lab.example")
    page.goto(address)
    expect(page.get_by_role("region", name="Examples")).to_be_visible()
    other = browser.new_page()
    other.goto(page.url)
    other.get_by_label("needs its token").fill(address.split("#token=")[1])
    other.keyboard.press("Enter")
    expect(other.get_by_role("region", name="Examples")).to_be_visible()
    assert "token" not in page.url


def test_a_predicted_edge_shows_its_reasons_in_words_and_in_the_drawing(page, address):
    ask(page, address, CYSTIC, answer="drug:tezacaftor")
    evidence = page.get_by_role("region", name="Evidence")
    reason = evidence.get_by_role("list", name="Reasons").first.get_by_role("listitem").first
    expect(reason).to_contain_text(re.compile(r"Because .*CFTR.* \(.*\d (path|case)s?, odds × \d"))
    expect(reason.get_by_text(re.compile("tezacaftor .*→.*CFTR")).first).to_be_visible()
    expect(evidence.get_by_role("img", name="proof").locator('.edge[stroke="var(--faint)"]').first).to_be_attached()


def test_rows_and_counts_have_their_own_columns_and_proofs(page, address):
    ask(page, address, 'MATCH (d)-[:targets]->(p {name: "CFTR"}) RETURN d.name AS drug, p.name AS protein')
    known = page.get_by_role("table", name="Known answers")
    expect(known.get_by_role("columnheader")).to_have_text(["#", "drug", "protein", "Score"])
    expect(page.get_by_text("the builder cannot show")).to_be_visible()
    known.get_by_role("button", name="ivacaftor").click()
    evidence = page.get_by_role("region", name="Evidence")
    expect(evidence.get_by_role("heading")).to_have_text(re.compile("ivacaftor.*, CFTR"))
    expect(evidence.get_by_role("list", name="Proofs")).to_contain_text("ivacaftor targets CFTR")
    rows = known.get_by_role("button").count()

    editor(page).fill('count(?d) as "drugs" : targets(?d, "CFTR")')
    expect(page.get_by_text(f"drugs: {rows}")).to_be_visible()
