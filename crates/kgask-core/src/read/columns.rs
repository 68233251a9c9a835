//! Which column of a table holds what.

use super::table::Record;

/// Something that a column can hold.
pub(super) struct Role {
    pub name: &'static str,
    /// Its usual headings as [`plain`] spells them, the most specific first.
    pub headings: &'static [&'static str],
}

/// The columns that a kind of file has.
pub(super) struct Layout {
    pub roles: &'static [Role],
    /// How many of the roles, from the first, every row must have.
    pub required: usize,
    /// How many of them, from the first, a file without a header holds at least, and at most.
    pub positional: [usize; 2],
}

pub(super) const EDGES: Layout = Layout {
    roles: &[
        Role {
            name: "head",
            headings: &[
                "xindex",
                "subject",
                "subjectid",
                "head",
                "headid",
                "headentity",
                "startid",
                "sourceid",
                "fromid",
                "sourcenode",
                "from",
                "source",
                "src",
                "start",
                "node1",
                "entity1",
                "subj",
                "sub",
                "lhs",
                "h",
                "s",
            ],
        },
        Role {
            name: "relation",
            headings: &[
                "predicate",
                "predicateid",
                "relation",
                "relationid",
                "metaedge",
                "relationtype",
                "relationship",
                "relationshiptype",
                "edgetype",
                "rel",
                "type",
                "interaction",
                "edge",
                "label",
                "pred",
                "r",
                "p",
            ],
        },
        Role {
            name: "tail",
            headings: &[
                "yindex",
                "object",
                "objectid",
                "tail",
                "tailid",
                "tailentity",
                "endid",
                "targetid",
                "toid",
                "targetnode",
                "to",
                "target",
                "dst",
                "destination",
                "end",
                "node2",
                "entity2",
                "obj",
                "rhs",
                "t",
                "o",
            ],
        },
    ],
    required: 3,
    positional: [3, 3],
};

const ID_HEADINGS: &[&str] = &["nodeindex", "id", "identifier", "nodeid", "entityid", "curie", "entity", "node"];

pub(super) const NODES: Layout = Layout {
    roles: &[
        Role { name: "id", headings: ID_HEADINGS },
        Role {
            name: "name",
            headings: &["name", "nodename", "entityname", "preferredname", "displayname", "symbol", "title", "label"],
        },
        Role { name: "kind", headings: &["kind", "category", "nodetype", "entitytype", "type", "class"] },
        Role { name: "synonyms", headings: &["synonyms", "synonym", "aliases", "alias"] },
    ],
    required: 1,
    positional: [2, 3],
};

pub(super) const LIST: Layout = Layout {
    roles: &[Role {
        name: "entity",
        headings: &["id", "ids", "identifier", "nodeid", "entityid", "curie", "entity", "name", "names", "symbol"],
    }],
    required: 1,
    positional: [1, 1],
};

/// A heading's letters and digits, in lower case.
pub(super) fn plain(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// For each role, its column.
pub(super) type Columns = Vec<Option<usize>>;

impl Layout {
    /// The columns, if `row` is a header with the usual headings.
    pub fn recognise(&self, row: &Record) -> Option<Columns> {
        let headings: Vec<String> = row.fields().map(plain).collect();
        let column =
            |role: &Role| role.headings.iter().find_map(|wanted| headings.iter().position(|heading| heading == wanted));
        let columns: Columns = self.roles.iter().map(column).collect();
        columns[..self.required].iter().all(Option::is_some).then_some(columns)
    }
}
