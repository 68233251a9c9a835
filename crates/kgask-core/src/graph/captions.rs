//! What relations and kinds are called where people read them: as short as stays unique.

use hashbrown::HashMap;

use super::{Graph, RelationId};

impl Graph {
    /// The relation's alias or the last part of its IRI or CURIE, with spaces for underscores. If that could be taken
    /// for another relation, it is the whole name.
    pub fn caption(&self, id: RelationId) -> &str {
        let captions = self.derived.relation_captions.get_or_init(|| {
            let mut options = Vec::new();
            for relation in &self.relations {
                let short = relation.alias.as_deref().unwrap_or_else(|| last_part(&relation.name));
                options.push(Naming { whole: &relation.name, short: short.replace('_', " ").trim().into() });
            }
            unique(&options)
        });
        &captions[id.index()]
    }

    /// The same for the kind with this name.
    pub fn kind_caption<'a>(&'a self, kind: &'a str) -> &'a str {
        let captions = self.derived.kind_captions.get_or_init(|| {
            let options = self.kind_names.iter().map(|name| Naming { whole: name, short: last_part(name).into() });
            unique(&options.collect::<Vec<_>>())
        });
        self.kind_names.iter().position(|name| name == kind).map_or(kind, |at| &captions[at])
    }

    /// Any one of these kinds.
    pub fn kinds_caption(&self, kinds: &[String]) -> String {
        kinds.iter().map(|kind| self.kind_caption(kind)).collect::<Vec<_>>().join(" or ")
    }
}

struct Naming<'a> {
    whole: &'a str,
    short: String,
}

/// Only an IRI or a CURIE has a part that can go. In `inhibits:in vitro` and `treats::Compound:Disease`, all parts count.
fn last_part(name: &str) -> &str {
    let is_iri = name.contains("://");
    let is_curie = name.matches(':').count() == 1 && !name.contains(char::is_whitespace);
    if is_iri || is_curie { name.rsplit(['/', '#', ':']).next().unwrap_or(name) } else { name }
}

fn unique(options: &[Naming]) -> Vec<String> {
    let mut claims: HashMap<&str, usize> = HashMap::new();
    for Naming { whole, short } in options {
        *claims.entry(whole).or_default() += 1;
        if short != whole {
            *claims.entry(short).or_default() += 1;
        }
    }
    let mut captions = Vec::new();
    for Naming { whole, short } in options {
        let is_clear = !short.is_empty() && claims[short.as_str()] == 1;
        captions.push(if is_clear { short.clone() } else { whole.to_string() });
    }
    captions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_shortened_only_where_it_stays_clear() {
        let names =
            ["biolink:treats", "http://a.org/x#binds", "a:weak", "b:weak", "c:d", "d", "inhibits:in vitro", "e:"];
        let options = names.map(|whole| Naming { whole, short: last_part(whole).into() });
        assert_eq!(unique(&options), ["treats", "binds", "a:weak", "b:weak", "c:d", "d", "inhibits:in vitro", "e:"]);
    }
}
