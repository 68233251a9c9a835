"""Enrichment against SciPy, and on random lists. The graph is synthetic."""

import random

import pytest
from scipy import stats

import kgask

pytestmark = pytest.mark.filterwarnings("ignore::kgask.KgaskWarning")

GENES = [f"gene{number}" for number in range(300)]
DIRECT = "?set : member($genes, ?set)"
CHAIN = "?set : touches($genes, ?other), member(?other, ?set)"


@pytest.fixture(scope="module")
def sets():
    chance = random.Random(0)
    # Each set draws on a stretch of the genes, so there is something to predict.
    return {f"set{at}": set(chance.sample(GENES[at * 4 : at * 4 + 60], 5 + at % 30)) for at in range(60)}


@pytest.fixture(scope="module")
def model(sets):
    chance = random.Random(1)
    edges = [(gene, "member", name) for name, members in sets.items() for gene in sorted(members)]
    edges += [(chance.choice(GENES[: 10 + at // 3]), "touches", chance.choice(GENES)) for at in range(900)]
    return kgask.train(edges, dim=16, progress=False)


@pytest.mark.parametrize("background", [None, GENES[:200]])
def test_p_and_q_on_known_edges_equal_scipys(model, sets, background):
    universe = set(background or set().union(*sets.values())) & set(model.entities.column("id"))
    genes = [*sorted(sets["set20"])[:15], *GENES[::20]]
    listed = set(genes) & universe
    reached = {name: members & universe for name, members in sets.items() if members & universe}
    p = [stats.hypergeom.sf(len(own & listed) - 1, len(universe), len(own), len(listed)) for own in reached.values()]
    expected = dict(zip(reached, zip(p, stats.false_discovery_control(p), strict=True), strict=True))

    found = model.ask(DIRECT, lists={"genes": genes}, rank_by="enrichment", known=True, top=None, background=background)
    assert found[0].id == "set20"
    assert (found.test["chance"], found.test["tested"]) == ("hypergeometric", len(reached))
    assert {answer.id for answer in found} == {name for name, members in reached.items() if members & listed}
    for answer in found:
        own = answer.enrichment
        assert (own.p, own.q) == pytest.approx(expected[answer.id], rel=1e-9)
        assert {member.id for member in own.members} == reached[answer.id] & listed
        assert own.expected == pytest.approx(len(reached[answer.id]) * len(listed) / len(universe))
    assert found.to_table().column("q") == [answer.enrichment.q for answer in found]


@pytest.mark.parametrize("query", [DIRECT, CHAIN])
@pytest.mark.parametrize("known", [True, False])
def test_random_lists_are_seldom_significant(model, query, known):
    chance, alarms = random.Random(2), 0
    for _ in range(200):
        found = model.ask(query, lists={"genes": chance.sample(GENES, 25)}, rank_by="enrichment", known=known, top=1)
        alarms += found.test["significant"] > 0
    assert found.test["chance"] == ("hypergeometric" if known and query == DIRECT else "like-degree")
    assert alarms <= 16


def test_predicted_edges_find_the_signal_and_hubs_do_not_make_one(model, sets):
    found = model.ask(DIRECT, lists={"genes": sets["set25"]}, rank_by="enrichment")
    assert found[0].id == "set25" and found[0].enrichment.q < 1e-6 and found.test["predicted"]
    hubs = model.ask(CHAIN, lists={"genes": GENES[:12]}, rank_by="enrichment", known=True)
    assert hubs.test["significant"] == 0


def test_a_query_without_one_list_to_test_is_refused(model):
    for query in ['?set : member("gene100", ?set)', "?x : member($genes, ?x) or touches($genes, ?x)"]:
        with pytest.raises(kgask.SettingError, match="enrichment"):
            model.ask(query, lists={"genes": GENES}, rank_by="enrichment")
