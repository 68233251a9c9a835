//! Which column of a table holds what.

use std::collections::VecDeque;

use super::record::Record;

/// Something that a column can hold.
pub(super) struct Role {
    pub name: &'static str,
    /// Its usual headings as [`plain`] spells them, the most specific first, with spaces between them.
    headings: &'static str,
}

const fn role(name: &'static str, headings: &'static str) -> Role {
    Role { name, headings }
}

/// The columns that a kind of file has.
pub(super) struct Layout {
    /// What a file of this kind, or a sheet of a workbook, is called.
    pub noun: &'static str,
    pub roles: &'static [Role],
    /// How many of the roles, from the first, every row must have.
    pub required: usize,
    /// How many of them, from the first, a file without a header holds at least, and at most.
    pub positional: [usize; 2],
}

/// The places of the roles in [`EDGES`].
pub(super) mod edge {
    pub const HEAD: usize = 0;
    pub const RELATION: usize = 1;
    pub const TAIL: usize = 2;
    pub const NEGATED: usize = 3;
    /// Not empty in a row that describes its head and is no edge.
    pub const LITERAL: usize = 4;
    /// For the head and for the tail: name, synonym, kind, source database, and id in that.
    pub const ABOUT: [[usize; 5]; 2] = [[5, 6, 7, 8, 9], [10, 11, 12, 13, 14]];
}

pub(super) const EDGES: Layout = Layout {
    noun: "edges",
    roles: &[
        role(
            "head",
            "xindex xid neostart subject subjectid head headid headentity startid sourceid fromid sourcenode from source src start node1 entity1 subj sub lhs h s",
        ),
        role(
            "relation",
            "neotype predicate predicateid relation relationid metaedge relationtype relationship relationshiptype edgetype rel type interaction edge label pred r p",
        ),
        role(
            "tail",
            "yindex yid neoend object objectid tail tailid tailentity endid targetid toid targetnode to target dst destination end node2 entity2 obj rhs t o",
        ),
        role("negation", "negated"),
        role("", "rdfliteral"),
        role("head's name", "xname subjectname subjectlabel headname"),
        role("", "subjectsynonym"),
        role("head's kind", "xtype subjectcategory headtype headkind"),
        role("", "xsource"),
        role("", "xid"),
        role("tail's name", "yname objectname objectlabel tailname"),
        role("", "objectsynonym"),
        role("tail's kind", "ytype objectcategory tailtype tailkind"),
        role("", "ysource"),
        role("", "yid"),
    ],
    required: 3,
    positional: [3, 3],
};

pub(super) const NODES: Layout = Layout {
    noun: "nodes",
    roles: &[
        role("id", "neoid nodeindex id identifier nodeid entityid curie entity node"),
        role("name", "name nodename entityname preferredname displayname symbol title"),
        role("kind", "neolabel kind category nodetype entitytype type class"),
        role("synonyms", "synonyms synonym aliases alias"),
        role("label", "label"),
    ],
    required: 1,
    positional: [2, 3],
};

pub(super) const LIST: Layout = Layout {
    noun: "list",
    roles: &[role("entity", "id ids identifier nodeid entityid curie entity name names symbol")],
    required: 1,
    positional: [1, 1],
};

/// A Neo4j heading's name, its type, and the id space after that: `id:ID(Drug)`.
fn neo4j_parts(heading: &str) -> Option<(&str, &str, Option<&str>)> {
    let (name, rest) = heading.split_once(':')?;
    let rest = rest.split('{').next()?;
    Some(rest.split_once('(').map_or((name, rest, None), |(kind, space)| (name, kind, space.strip_suffix(')'))))
}

/// The group within which the ids under a Neo4j heading are unique.
pub(super) fn id_space(heading: &str) -> Option<&str> {
    neo4j_parts(heading).filter(|(_, kind, _)| kind.ends_with("ID"))?.2
}

/// A heading's letters and digits, in lower case. Neo4j's typed headings get names of their own.
pub(super) fn plain(heading: &str) -> String {
    let heading = match neo4j_parts(heading) {
        Some((_, "START_ID", _)) => "neostart",
        Some((_, "END_ID", _)) => "neoend",
        Some((_, "TYPE", _)) => "neotype",
        Some((_, "ID", _)) => "neoid",
        Some((_, "LABEL", _)) => "neolabel",
        Some((name, "string" | "string[]" | "boolean", _)) => name,
        _ => heading,
    };
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// For each role, its column.
pub(super) type Columns = Vec<Option<usize>>;

/// What is looked for in a file: a layout, and perhaps the user's names or numbers for its required columns.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub layout: &'static Layout,
    pub chosen: Option<&'a [String]>,
}

impl Wanted<'_> {
    /// Whether a column with this heading may be needed.
    pub fn takes(self, heading: &str) -> bool {
        let heading = plain(heading);
        self.chosen.unwrap_or_default().iter().any(|name| plain(name) == heading)
            || self.layout.roles.iter().any(|role| role.headings.split(' ').any(|usual| usual == heading))
    }

    /// The columns that the user gave by number.
    pub fn numbered(self) -> Option<Columns> {
        let mut columns: Columns = self
            .chosen?
            .iter()
            .map(|number| number.parse::<usize>().ok()?.checked_sub(1).map(Some))
            .collect::<Option<_>>()?;
        columns.resize(self.layout.roles.len(), None);
        Some(columns)
    }

    /// The columns that have their usual headings.
    fn usual(self, headings: &[String]) -> Columns {
        let column = |role: &Role| {
            role.headings.split(' ').find_map(|usual| headings.iter().position(|heading| heading == usual))
        };
        self.layout.roles.iter().map(column).collect()
    }

    /// The columns that `row` names, if it is plainly a header though it lacks a required one.
    ///
    /// A node file's id is then its first other column, or else its name. An edge file's missing column stays `None`.
    pub fn under_partial(self, row: &Record) -> Option<Columns> {
        let headings: Vec<String> = row.fields().map(plain).collect();
        let mut columns = self.usual(&headings);
        // Single letters and the like are too often data.
        let named = columns.iter().flatten().filter(|&&column| headings[column].len() > 1).count();
        if self.layout.required == 1 && named > 0 {
            let is_free = |&column: &usize| !headings[column].is_empty() && !columns.contains(&Some(column));
            columns[0] = (0..headings.len())
                .find(is_free)
                .filter(|&free| columns.iter().flatten().all(|&other| free < other))
                .or(columns[1]);
        }
        (named >= self.layout.required.min(2)).then_some(columns)
    }

    /// The columns, if `row` is a header that has the required ones.
    pub fn under(self, row: &Record) -> Option<Columns> {
        let (headings, required): (Vec<String>, _) = (row.fields().map(plain).collect(), self.layout.required);
        let mut columns = self.usual(&headings);
        if let Some(names) = self.chosen {
            let by_name = |name: &String| {
                row.fields()
                    .position(|heading| heading == name)
                    .or_else(|| headings.iter().position(|heading| !heading.is_empty() && *heading == plain(name)))
            };
            let is_usual = columns[..required].iter().all(Option::is_some);
            let chosen = self
                .numbered()
                .map_or_else(|| Some(names.iter().map(by_name).collect()), |numbered| is_usual.then_some(numbered))?;
            // The names and kinds beside the usual ends say nothing of other columns.
            if [edge::HEAD, edge::TAIL]
                .into_iter()
                .any(|end| chosen[end] != columns[end] && chosen[end] != columns[edge::ABOUT[end / 2][4]])
            {
                columns[edge::LITERAL..].fill(None);
            }
            columns[..required].copy_from_slice(&chosen[..required]);
        }
        columns[..required].iter().all(Option::is_some).then_some(columns)
    }

    /// The header's place among a file's first rows, and the columns by it. Whatever stands above a header is a title.
    pub fn find_header(self, sample: &VecDeque<Record>) -> Option<(usize, Columns)> {
        const MOST_TITLES: usize = 20;
        let (at, columns) = sample.iter().enumerate().find_map(|(at, row)| Some((at, self.under(row)?)))?;
        let above = || sample.iter().take(at).filter(|row| !row.is_remark());
        // A title may happen to hold separators, but rows as wide as the header are data, and then it is no header.
        let as_wide = above().filter(|row| row.width() == sample[at].width()).count();
        (above().count() <= MOST_TITLES && as_wide <= usize::from(self.layout.required > 1)).then_some((at, columns))
    }

    /// The first columns in order, after any that are empty or only count the rows.
    pub fn by_position(self, sample: &VecDeque<Record>) -> Columns {
        let Layout { roles, required, positional, .. } = self.layout;
        let width = sample.iter().map(Record::width).max().unwrap_or(0);
        let mut first = (0..width).take_while(|&column| sample.iter().all(|row| row.field(column).is_empty())).count();
        let counts_from =
            |start: usize| sample.iter().zip(start..).all(|(row, number)| row.field(first) == number.to_string());
        if *required > 1 && width > first + required && (counts_from(0) || counts_from(1)) {
            first += 1;
        }
        let present = (width - first).clamp(*required, positional[1]);
        (0..roles.len()).map(|role| (role < present).then_some(first + role)).collect()
    }
}
