"""The page shows the question that it answers, and says what each number and file holds."""

import csv
import io
import itertools
import pathlib
import re
import shutil
from xml.etree import ElementTree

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
    hold,
    known,
    predicted,
    relations,
)
from playwright.sync_api import expect

import kgask

INHIBITORS = '"inhibits:in vitro"(?toxin, "IL2")'
NAUSEA = ASTHMA + ', causes(?drug, "nausea")'
EITHER = ASTHMA + ', (causes(?drug, "nausea") or causes(?drug, "headache"))'


def exported_rows(page):
    return list(csv.DictReader(io.StringIO(downloaded(page, "Export as CSV").decode("utf-8-sig"))))


def test_leaving_a_field_takes_the_name_in_it(page, address):
    ask(page, address, ASTHMA)
    add_condition(page, "causes → SideEffect").fill("Nausea")
    page.keyboard.press("Tab")
    expect(editor(page)).to_have_value(NAUSEA)


def test_a_row_whose_text_is_no_name_is_marked_as_unused(page, address):
    ask(page, address, ASTHMA)
    add_condition(page, "causes → SideEffect").fill("Naus")
    page.keyboard.press("Tab")
    expect(page.get_by_text("Not used: choose a suggestion")).to_be_visible()
    expect(page.get_by_text("Not used until a name is chosen")).to_be_visible()
    expect(editor(page)).to_have_value(ASTHMA)


def test_removing_an_alternative_leaves_the_other_required(page, address):
    ask(page, address, EITHER)
    button(page, "Remove this condition").nth(1).click()
    expect(editor(page)).to_have_value(ASTHMA + ', causes(?drug, "headache")')


def test_alternatives_are_built_and_shown_in_a_box(page, address):
    ask(page, address, NAUSEA)
    button(page, "or…").last.click()
    page.keyboard.type("headache\n")
    expect(editor(page)).to_have_value(EITHER)
    expect(page.get_by_role("group", name="any of these").locator(".chip")).to_contain_text(["nausea", "headache"])


def test_an_or_without_brackets_is_shown_as_it_is_read(page, address):
    ask(page, address, '?drug : treats(?drug, "asthma") or treats(?drug, "gout"), not causes(?drug, "nausea")')
    options = page.get_by_role("group", name="any of these").locator(".conditions")
    expect(options.first.locator(".chip")).to_contain_text(["asthma"])
    expect(options.last.locator(".chip")).to_contain_text(["gout", "nausea"])


def test_find_each_gives_only_that_kind(page, awkward):
    page.goto(awkward)
    page.get_by_label("Kind of answer").select_option("Toxin")
    button(page, "+ condition").click()
    page.get_by_label("Name of").fill("IL2")
    page.get_by_role("option", name=re.compile("^IL2 ")).click()
    expect(known(page)).to_have_text([re.compile("^toxin")] * 3)
    assert all(name.startswith("toxin") for name in predicted(page).all_inner_texts())

    page.goto("about:blank")
    ask(page, awkward, f'?toxin : {INHIBITORS}, ?toxin.kind = "Toxin"')
    expect(page.get_by_label("Kind of answer")).to_have_value("Toxin")
    editor(page).fill(f"?toxin : {INHIBITORS}")
    expect(page.get_by_label("Kind of answer").locator(":checked")).to_have_text("Drug or Toxin")


def test_relations_that_end_alike_keep_their_whole_names(page, awkward):
    ask(page, awkward, f"?toxin : {INHIBITORS}", answer="drug 0")
    expect(relations(page).get_by_role("option")).to_have_text(
        ["activates:in vitro → Gene", "inhibits:in vitro → Gene"]
    )
    expect(evidence(page).get_by_role("list", name="Proofs")).to_contain_text("drug 0 inhibits:in vitro IL2")
    expect(evidence(page).get_by_role("img")).to_contain_text("inhibits:in vitro")


def test_a_negated_edge_has_the_chance_that_it_is_absent(page, address, model_file):
    query = ASTHMA + ', not causes(?drug, "headache")'
    answers = kgask.load(model_file).ask(query, known=True, top=100)
    # With a known edge beside it, the answer's score is that chance.
    answer = next(answer for answer in answers if 0.01 < answer.score < 0.99 and abs(answer.score - 0.5) > 0.01)
    absent = f"{answer.score:.3f} chance that the edge is absent"
    ask(page, address, query, answer=answer.id)
    for part in (evidence(page).get_by_role("img"), evidence(page).get_by_role("list", name="Proofs")):
        expect(part).to_contain_text(absent)
        expect(part).not_to_contain_text(re.compile(f"p =|{1 - answer.score:.3f}"))
    row = next(row for row in exported_rows(page) if row["id"] == answer.id)
    assert f"not causes({answer.name}, headache) [{absent}" in row["proof"]


def test_a_replaced_model_is_announced_and_never_mixed_with_the_old(page, serve, model_file):
    shutil.copy(model_file, "m")
    edges, nodes = kgask.example_graph()
    fewer = kgask.Table(edges.columns, [edge for edge in edges.rows if edge[0] != "drug:ivacaftor"])
    kgask.train(fewer, nodes=nodes, dim=4, epochs=1, out="new", progress=False)
    ask(page, serve("serve", "m"), CYSTIC)
    ivacaftor = known(page).filter(has_text="ivacaftor")
    expect(ivacaftor).to_have_count(1)

    pathlib.Path("m").write_bytes(b"half a copy")
    expect(page.get_by_role("alert")).to_contain_text("still shows the old model")
    expect(ivacaftor).to_have_count(1)
    shutil.copy("new", "m")
    expect(page.get_by_role("alert")).to_have_text(re.compile("^The model was replaced"))
    expect(known(page).first).to_be_visible()
    expect(ivacaftor).to_have_count(0)


def test_a_proof_from_another_model_is_not_shown_beside_the_old_table(page, address):
    ask(page, address, CYSTIC)
    expect(evidence(page).get_by_role("heading")).to_be_visible()
    held = hold(page, "**/page/model")
    page.route("**/page/why", lambda route: route.fulfill(response=route.fetch(), headers={"Kgask-Model": "other"}))
    known(page).first.click()
    expect(page.get_by_role("table")).to_have_count(0)
    expect(page.get_by_text("Asking…")).to_be_visible()
    assert held


def test_the_last_answers_can_neither_be_seen_nor_exported_while_the_next_are_pending(page, address):
    ask(page, address, CYSTIC)
    expect(known(page).first).to_be_visible()
    hold(page, re.compile("answers|ask-apart"))
    editor(page).fill(ASTHMA)
    expect(page.get_by_text("Export as CSV")).to_be_hidden()
    expect(page.get_by_text("ivacaftor").first).to_be_hidden()


def test_the_export_holds_every_answer_and_says_so(page, awkward):
    ask(page, awkward, '?gene : expresses("liver", ?gene)')
    expect(known(page)).to_have_count(10)
    assert sum(row["known"] == "true" for row in exported_rows(page)) == 1202
    expect(page.get_by_text(re.compile("The file holds .*1,202 known answers"))).to_be_visible()


def test_a_saved_picture_is_light_and_has_whole_names_and_a_key(page, awkward):
    page.emulate_media(color_scheme="dark")
    ask(page, awkward, f"?toxin : {INHIBITORS}", answer="D4")
    expect(evidence(page).get_by_role("heading")).to_contain_text("acetamide")
    picture = ElementTree.fromstring(downloaded(page, "Save as SVG"))
    text = "".join(own for element in picture.findall(".//{*}text") for own in element.itertext())
    assert "N-(4-hydroxyphenyl)acetamide sodium monohydrate" in text and "A known edge" in text
    assert picture.find("{*}rect").get("fill") == "rgb(255, 255, 255)"


# For each label: its frame, and the numbers of the edges that pass through that.
CROSSINGS = """svg => [...svg.querySelectorAll(".label rect")].map(label => {
    const { x, y, width, height } = label.getBBox();
    const crosses = edge => Array.from({ length: 400 }, (_, at) => at / 400)
        .map(share => edge.getPointAtLength(share * edge.getTotalLength()))
        .some(point => x < point.x && point.x < x + width && y < point.y && point.y < y + height);
    const edges = [...svg.querySelectorAll(".edge")].flatMap((edge, at) => crosses(edge) ? [at] : []);
    return { x, y, width, height, edges };
})"""


@pytest.mark.parametrize(
    "query",
    [
        '?d : targets(?d, ?p), associated_with(?p, "depression"), not causes(?d, "nausea")',
        '?d : treats(?d, ?x), targets(?d, ?p), associated_with(?p, ?x), causes(?d, "cough")',
    ],
)
def test_each_label_lies_on_its_own_edge_and_on_no_other(page, address, query):
    ask(page, address, query)
    drawing = evidence(page).get_by_role("img")
    expect(drawing).to_be_visible()
    labels = drawing.evaluate(CROSSINGS)
    assert len(labels) >= 4 and [label["edges"] for label in labels] == [[at] for at in range(len(labels))]
    for a, b in itertools.combinations(labels, 2):
        assert any(
            a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at] for at, size in [("x", "width"), ("y", "height")]
        )


def test_why_not_gives_the_rank_of_a_known_answer(page, address):
    ask(page, address, ASTHMA)
    third = known(page).nth(2).inner_text()
    choose(page.get_by_label("Why not"), third)
    expect(evidence(page)).to_contain_text("A known answer, number 3 among those")


def test_why_not_shows_which_step_of_a_known_question_fails(page, address):
    ask(page, address, '?d : known targets(?d, ?p), known associated_with(?p, "asthma")', answer="drug:ivacaftor")
    expect(evidence(page).get_by_role("list", name="Proofs")).to_contain_text(
        'some ?p of the 1 with known targets("ivacaftor", ?p) (CFTR) also has known associated_with(?p, "asthma"): no'
    )


def test_tested_edges_are_counted_once_and_a_sample_is_called_one(page, awkward):
    ask(page, awkward, "", view="model")
    expect(page.get_by_role("row", name="activates").get_by_role("cell").last).to_have_text("few 12")
    expect(page.get_by_role("row", name="interacts").get_by_role("cell").last).to_have_text(
        re.compile(r"^\s*500 of \d{3}$")
    )
    expect(page.get_by_text("a random sample of them is tested")).to_be_visible()
