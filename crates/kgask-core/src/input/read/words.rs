//! The words by which headings, relations and kinds are told from ids.

/// What biomedical graphs have entities of, with spaces between them.
const ENTITIES: &str = "anatomy bait cell chemical complex compound concept disease disorder drug effect entity enzyme \
    function gene indication interactor ligand metabolite mirna molecule node object organism pathway phenotype prey \
    process protein reaction receptor source species subject symptom target taxon term tf tissue trait variant";
/// How headings end that name an entity by its id or its name.
const IDENTIFIERS: &str = "id ids name symbol accession identifier curie";
/// How the headings of relations end.
const RELATIONS: &str = "action association interaction metaedge predicate rel relation relationship type verb";
/// How other headings end.
const ATTRIBUTES: &str = "category class comment confidence count date description direction evidence index key kind \
    label note notes pmid pvalue qualifier reference score sign unnamed value weight year";
/// How the names of relations start.
const VERBS: &str = "activat affect agonist antagonist associat bind cause contraindicat downregulat encod express has \
    increas decreas indicat induc inhibit interact involved isa localiz located member palliat part participat phosphorylat \
    prevent regulat related resembl subclass targets treat upregulat";

/// The words of a heading in lower case, without numbers and single letters: `GeneID_2` has `gene` and `id`.
pub(super) fn words(heading: &str) -> Vec<String> {
    let (mut words, mut after_lower_case) = (vec![String::new()], false);
    for character in heading.chars() {
        if !character.is_alphabetic() || after_lower_case && character.is_uppercase() {
            words.push(String::new());
        }
        if character.is_alphabetic() {
            words.last_mut().into_iter().for_each(|word| word.extend(character.to_lowercase()));
        }
        after_lower_case = character.is_lowercase();
    }
    words.retain(|word| word.len() > 1);
    words
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word || word.strip_suffix('s') == Some(listed))
}

fn ends_in(list: &str, heading: &str) -> bool {
    words(heading).last().is_some_and(|word| is_in(list, word))
}

pub(super) fn names_an_entity(heading: &str) -> bool {
    ends_in(ENTITIES, heading) || ends_in(IDENTIFIERS, heading) && words(heading).len() > 1
}

pub(super) fn names_an_id(heading: &str) -> bool {
    ends_in("id identifier curie accession", heading)
}

pub(super) fn names_a_relation(heading: &str) -> bool {
    let is_of_an_entity = words(heading).first().is_some_and(|word| is_in(ENTITIES, word));
    ends_in(RELATIONS, heading) && !(is_of_an_entity && ends_in("type", heading))
}

pub(super) fn names_a_kind(heading: &str) -> bool {
    ends_in("type kind category class", heading)
}

/// Whether the heading is of something that no edge starts or ends at, such as a row's number or a weight.
pub(super) fn names_an_attribute(heading: &str) -> bool {
    let words = words(heading);
    words.is_empty()
        || words == ["id"]
        || words == ["edge", "id"]
        || ends_in(ATTRIBUTES, heading)
        || names_a_relation(heading)
}

/// Whether the text reads as a heading of any sort. `target gene` does, but `kidney disease` and `gene:1` are values.
pub(super) fn is_heading(text: &str) -> bool {
    let is_an_id = text.contains([':', '/']) && !text.starts_with("Unnamed:");
    let is_all_entities = ends_in(ENTITIES, text) && words(text).iter().all(|word| is_in(ENTITIES, word));
    !is_an_id && (is_all_entities || [IDENTIFIERS, RELATIONS, ATTRIBUTES].iter().any(|list| ends_in(list, text)))
}

/// Whether two headings speak of the same entity, as `gene_id` and `gene_symbol` do. `protein1` and `protein2` do not.
pub(super) fn share_a_subject(first: &str, second: &str) -> bool {
    let (own, other) = (words(first), words(second));
    own != other && own.iter().any(|word| !is_in(IDENTIFIERS, word) && other.contains(word))
}

/// Whether the value is a well-known name of a relation.
pub(super) fn is_verb(value: &str) -> bool {
    let name = value.strip_prefix("biolink:").unwrap_or(value).to_lowercase().replace("is_a", "isa");
    let first = name.split(['_', ' ', '-']).next().unwrap_or_default();
    let is_form_of = |stem: &str| {
        first.strip_prefix(stem).is_some_and(|ending| ["", "s", "e", "es", "d", "ed", "or"].contains(&ending))
    };
    VERBS.split(' ').any(is_form_of)
}

/// Whether the value is a well-known kind of entity.
pub(super) fn is_kind(value: &str) -> bool {
    is_in(ENTITIES, &value.trim_start_matches("biolink:").to_lowercase())
}

pub(super) fn is_number(value: &str) -> bool {
    value.parse::<f64>().is_ok_and(f64::is_finite)
}

pub(super) fn is_integer(value: &str) -> bool {
    value.parse::<i128>().is_ok()
}
