"""The page, as a biologist uses it."""

import re

import pytest
from driving import (
    ASTHMA,
    CYSTIC,
    add_condition,
    ask,
    button,
    choose,
    downloaded,
    editor,
    evidence,
    known,
    predicted,
    relations,
)
from playwright.sync_api import expect

import kgask


def type_fields(page, first, *others):
    page.keyboard.type(first)
    for text in others:
        page.keyboard.press("Tab")
        page.keyboard.type(text)


def test_the_demo_opens_on_examples_that_have_answers(page, serve):
    page.goto(serve("demo", "--serve"))
    examples = page.get_by_role("region", name="Examples").get_by_role("button")
    expect(examples).to_have_count(4)
    for example in examples.all():
        with page.expect_response("**/page/answers") as response:
            example.click()
        expect(predicted(page).first).to_have_text(response.value.json()["lists"][0]["rows"][0]["cells"][0])
    expect(page.get_by_text("hypotheses")).to_have_count(1)


def test_a_query_is_built_by_keyboard_and_its_proof_is_drawn(page, address):
    page.goto(address)
    page.get_by_role("button", name="+ condition").press("Enter")
    expect(relations(page)).to_be_focused()
    assert not any("associated" in option for option in relations(page).get_by_role("option").all_inner_texts())
    type_fields(page, "targ", "any")
    page.get_by_role("button", name="+ condition").first.press("Enter")
    expect(relations(page).last).to_be_focused()
    type_fields(page, "assoc", "", "cystic fibrsis")
    expect(page.get_by_role("listbox").get_by_role("option").first).to_contain_text("cystic fibrosis")
    page.keyboard.press("Enter")
    expect(editor(page)).to_have_value(CYSTIC)

    predicted(page).filter(has_text="tezacaftor").press("Enter")
    expect(evidence(page).get_by_role("list", name="Proofs")).to_contain_text(
        re.compile("tezacaftor targets CFTR predicted")
    )
    drawing = evidence(page).get_by_role("img", name="proof")
    expect(drawing).to_contain_text(re.compile(r"predicted 0\.\d"))
    expect(drawing.locator(".edge:not([stroke-dasharray])").first).to_be_attached()
    expect(drawing.locator(".edge[stroke-dasharray]").first).to_be_attached()
    assert downloaded(page, "Save as PNG").startswith(b"\x89PNG")
    image = downloaded(page, "Save as SVG")
    assert b"tezacaftor" in image and b"var(" not in image

    page.get_by_label("Why not").fill("warfarin")
    page.get_by_role("option", name=re.compile("^warfarin")).click()
    expect(evidence(page).get_by_role("heading")).to_have_text("warfarin")
    expect(evidence(page)).to_contain_text(re.compile(r"predicted answer, number \d\d"))


def test_a_new_condition_gets_the_focus_though_the_last_change_is_not_yet_painted(page, address):
    page.goto(address)
    page.get_by_role("button", name="+ condition").click()
    page.get_by_label("Target").evaluate("""async (target) => {
        target.value = "any";
        target.dispatchEvent(new Event("change"));
        await Promise.resolve();
        document.querySelector(".conditions .conditions .add button").click();
    }""")
    expect(relations(page).nth(1)).to_be_focused()


@pytest.mark.parametrize(
    "query",
    [
        CYSTIC + ', not causes(?drug, "nausea"), ?drug != "ivacaftor"',
        '?p : (associated_with(?p, "asthma") or not associated_with(?p, "psoriasis")), '
        'known targets({"tofacitinib", "prednisolone"}, ?p)',
        '?x : treats(?x, "hypertension"), not (metabolized_by(?x, ?e), inhibits_enzyme("fluconazole", ?e))',
        '?x : ((targets(?x, ?p), associated_with(?p, "asthma")) or treats(?x, "asthma"))',
        '?x : treats(?x, "asthma"), not (causes(?x, "nausea") or causes(?x, "cough"))',
        '?x : treats(?x, "asthma"), not (causes(?x, "nausea"), causes(?x, "cough"))',
        '?x, ?p : targets(?x, ?p), associated_with(?p, "asthma")',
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
    expect(page.get_by_text(re.compile("The builder cannot show .*cycle"))).to_be_visible()
    expect(predicted(page)).to_have_count(10)


def test_a_pasted_list_shows_what_is_not_matched_and_travels_in_the_link(page, address):
    ask(page, address, CYSTIC)
    page.get_by_role("button", name="+ limit to names").last.click()
    page.get_by_label("Target").last.select_option("in a list")
    page.get_by_label("The list").fill("Tezacaftor\r\nimatinib\nno such drug\nasthma\n")
    expect(page.get_by_text("2 of 4 entries matched")).to_be_visible()
    expect(page.get_by_role("list", name="Not matched")).to_contain_text(
        re.compile("asthma: it is of kind Disease.*no such drug")
    )
    predicted(page).filter(has_text="imatinib").click()

    other = page.context.new_page()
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
    for part in (
        page.get_by_role("table", name="Known answers"),
        evidence(page).get_by_role("heading"),
        evidence(page).get_by_role("img"),
        evidence(page).get_by_role("list", name="Properties"),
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


def test_the_printed_address_opens_the_page_and_a_shared_one_has_no_token(page, browser, address):
    token = address.split("#token=")[1]
    page.goto(address)
    page.get_by_role("region", name="Examples").get_by_role("button").first.click()
    expect(predicted(page)).to_have_count(10)
    assert token not in page.url and token not in page.content()
    shared = page.url
    page.go_back()
    assert token not in page.url

    with browser.new_context() as stranger:
        other = stranger.new_page()
        other.goto(shared)
        choose(other.get_by_label("needs its token"), "not the token")
        expect(other.get_by_role("alert")).to_contain_text("does not take")
        choose(other.get_by_label("needs its token"), token)
        expect(predicted(other)).to_have_count(10)


def test_a_predicted_edge_shows_its_reasons_in_words_and_in_the_drawing(page, address):
    ask(page, address, CYSTIC, answer="drug:tezacaftor")
    reason = evidence(page).get_by_role("list", name="Reasons").first.get_by_role("listitem").first
    expect(reason).to_contain_text(re.compile(r"Because .*CFTR.* \(.*\d (path|case)s?, odds × \d"))
    expect(reason.get_by_text(re.compile("tezacaftor .*→.*CFTR")).first).to_be_visible()
    expect(
        evidence(page).get_by_role("img", name="proof").locator('.edge[stroke="var(--faint)"]').first
    ).to_be_attached()


def test_rows_and_counts_have_their_own_columns_and_proofs(page, address):
    ask(page, address, 'MATCH (d)-[:targets]->(p {name: "CFTR"}) RETURN d.name AS drug, p.name AS protein')
    expect(page.get_by_role("table", name="Known answers").get_by_role("columnheader")).to_have_text(
        ["#", "drug", "protein", "Score"]
    )
    expect(page.get_by_text("This is Cypher")).to_be_visible()
    known(page).filter(has_text="ivacaftor").click()
    expect(evidence(page).get_by_role("heading")).to_have_text(re.compile("ivacaftor.*, CFTR"))
    expect(evidence(page).get_by_role("list", name="Proofs")).to_contain_text("ivacaftor targets CFTR")
    rows = known(page).count()

    editor(page).fill('count(?d) as "drugs" : targets(?d, "CFTR")')
    expect(page.get_by_text(f"drugs {rows}")).to_be_visible()


def test_a_known_edge_shows_its_properties_and_links_to_what_they_cite(page, awkward):
    ask(page, awkward, '?gene : expresses("lung", ?gene)', answer="IL2")
    properties = evidence(page).get_by_role("list", name="Properties")
    expect(properties).to_have_text("pmid: PMID:123|456")
    links = [link.get_attribute("href") for link in properties.get_by_role("link").all()]
    assert links == [f"https://pubmed.ncbi.nlm.nih.gov/{article}/" for article in (123, 456)]


def test_a_name_in_a_proof_leads_to_its_entity_and_on_to_a_connection(page, address, model_file):
    model = kgask.load(model_file)
    ask(page, address, CYSTIC, answer="drug:ivacaftor")
    evidence(page).get_by_role("heading").get_by_role("link").click()
    expect(page.get_by_role("group", name="targets → Protein")).to_contain_text(
        re.compile("1 known.*known CFTR.*predicted")
    )
    likest = model.similar("ivacaftor")["similar"][0]["name"]
    expect(page.get_by_role("region", name="Most like it").get_by_role("link").first).to_have_text(likest)

    choose(page.get_by_label("Connect to"), "cystic fibrosis")
    connection = page.get_by_role("region", name="Connection")
    expect(connection).to_contain_text(f"{model.paths('ivacaftor', 'cystic fibrosis')['path_count']} paths of")
    expect(connection).to_contain_text("ivacaftor –targets→ CFTR –associated with→ cystic fibrosis")
    expect(page.get_by_role("img", name="connection")).to_contain_text("CFTR")
    page.reload()
    expect(connection).to_contain_text("From ivacaftor to cystic fibrosis")

    page.go_back()
    page.get_by_role("group", name="targets → Protein").get_by_role("link", name="all, with proofs").click()
    expect(known(page)).to_have_text(["CFTR"])


def test_a_pasted_list_is_ranked_by_enrichment_against_a_background(page, address, model_file):
    query, hits = "?pathway : participates_in($hits, ?pathway)", ["JAK1", "JAK2", "JAK3", "TNF"]
    ask(page, address, query)
    page.get_by_label("The list hits").fill(", ".join(hits))
    page.get_by_label("Rank by enrichment").check()
    best = (
        kgask.load(model_file)
        .ask(query, lists={"hits": hits}, rank_by="enrichment", known=True)
        .to_dict()["answers"][0]
    )
    table = page.get_by_role("table", name="Enrichment on known edges")
    expect(table.get_by_role("columnheader")).to_have_text(["#", "Answer", "Overlap", "Expected", "p", "q"])
    expect(table.get_by_role("row").nth(1)).to_contain_text(
        re.compile(f"{best['name']}.*{best['enrichment']['overlap']:.0f} of")
    )
    expect(evidence(page).get_by_label("Members")).to_contain_text("JAK1")
    assert b",overlap,expected,size,p,q," in downloaded(page, "Export as CSV")

    # The same pathway has another test with the predicted edges.
    other = page.get_by_role("table", name="Enrichment with predicted edges").get_by_role("row").last
    other.click()
    expect(page.locator("tr.chosen")).to_have_count(1)
    expect(evidence(page)).to_contain_text(f"p {other.get_by_role('cell').nth(3).inner_text()},")

    page.get_by_text("Background", exact=True).click()
    page.get_by_label("The background").fill(" ".join([*hits, "EGFR", "ABL1"]))
    expect(page.get_by_text("4 members in a background of 6").first).to_be_visible()
    page.reload()
    expect(page.get_by_text("4 members in a background of 6").first).to_be_visible()


def test_a_step_in_between_becomes_a_column_of_pairs(page, address):
    ask(page, address, CYSTIC)
    page.get_by_label("as a column").check()
    expect(editor(page)).to_have_value(CYSTIC.replace("?drug :", "?drug, ?protein :"))
    table = page.get_by_role("table", name="Known answers")
    expect(table.get_by_role("columnheader")).to_have_text(["#", "drug", "protein", "Score"])
    expect(table.get_by_role("row").filter(has_text="ivacaftor")).to_contain_text("CFTR")


def test_cypher_takes_its_parameters_and_sparql_goes_on_in_the_builder(page, address):
    page.goto(address)
    editor(page).fill("MATCH (d)-[:targets]->(p {name: $protein})\nWHERE d.name IN $drugs RETURN DISTINCT d")
    page.get_by_label("$protein").fill("CFTR")
    page.get_by_label("The list drugs").fill("ivacaftor, imatinib")
    expect(known(page)).to_have_text(["ivacaftor"])

    editor(page).fill("SELECT DISTINCT ?d { ?d <treats> <disease:asthma> }")
    page.get_by_text("How kgask reads it").click()
    button(page, "Go on from this").click()
    expect(page.locator(".chip")).to_contain_text("asthma")
    expect(known(page).filter(has_text="albuterol")).to_have_count(1)


def test_a_new_compound_is_asked_about_through_assumed_edges(page, address):
    ask(page, address, ASTHMA)
    page.get_by_text("What if…").click()
    page.get_by_label("Relation of an assumed edge").select_option("targets")
    page.get_by_label("Head of an assumed edge").fill("my compound")
    page.get_by_role("option", name="my compound new").click()
    for gene in ("JAK1", "JAK2"):
        choose(page.get_by_label("Tail of an assumed edge"), gene)
        expect(button(page, f"Remove my compound targets {gene}")).to_be_visible()
    button(page, "Remove this condition").click()
    page.get_by_label("Kind of answer").select_option("DrugClass")
    choose(add_condition(page, "in class ← Drug"), "my comp")
    expect(predicted(page).first).to_have_text("JAK inhibitor")
    expect(page.get_by_text("These answers suppose 2 edges")).to_be_visible()

    page.reload()
    editor(page).fill('?p : targets("my compound", ?p)')
    known(page).filter(has_text="JAK2").click()
    expect(evidence(page).get_by_role("list", name="Proofs")).to_contain_text("my compound targets JAK2 assumed")


def test_a_hub_can_be_left_out(page, address):
    ask(page, address, CYSTIC)
    button(page, "Leave it out").last.click()
    expect(editor(page)).to_have_value(CYSTIC + ', ?protein != "CFTR"')
