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
    /// Not empty in a row that describes its head and is no edge.
    pub const DESCRIPTION: usize = 3;
    /// Says whether the row's edge holds both ways.
    pub const UNDIRECTED: usize = 4;
    /// Biolink's qualifiers, which change what the relation means.
    pub const QUALIFIED_RELATION: usize = 5;
    pub const TAIL_DIRECTION: usize = 6;
    pub const TAIL_ASPECT: usize = 7;
    pub const HEAD_DIRECTION: usize = 8;

    /// The roles that describe one end of an edge.
    #[derive(Clone, Copy)]
    pub struct About {
        pub name: usize,
        pub synonyms: usize,
        pub kind: usize,
        /// A database, and the entity's id in that.
        pub source: usize,
        pub source_id: usize,
    }

    /// For the head and for the tail.
    pub const ABOUT: [About; 2] = [
        About { name: 9, synonyms: 10, kind: 11, source: 12, source_id: 13 },
        About { name: 14, synonyms: 15, kind: 16, source: 17, source_id: 18 },
    ];

    impl About {
        pub fn roles(self) -> [usize; 5] {
            [self.name, self.synonyms, self.kind, self.source, self.source_id]
        }
    }
}

pub(super) const EDGES: Layout = Layout {
    noun: "edges",
    roles: &[
        role(
            "head",
            "xindex xid neostart subject subjectid head headid headentity startid sourceid fromid sourcenode from source src start node1 entity1 subj sub lhs h s headlabel",
        ),
        role(
            "relation",
            "neotype predicate predicateid relation relationid metaedge relationtype relationship relationshiptype edgetype rel type interaction edge label pred r p relationlabel relationname",
        ),
        role(
            "tail",
            "yindex yid neoend object objectid tail tailid tailentity endid targetid toid targetnode to target dst destination end node2 entity2 obj rhs t o taillabel",
        ),
        role("", "kgaskdescription"),
        role("", "undirected"),
        role("", "qualifiedpredicate"),
        role("", "objectdirectionqualifier"),
        role("", "objectaspectqualifier"),
        role("", "subjectdirectionqualifier"),
        role("head's name", "xname subjectname subjectlabel headname headlabel"),
        role("", "subjectsynonym"),
        role("head's kind", "xtype subjectcategory headtype headkind"),
        role("", "xsource"),
        role("", "xid"),
        role("tail's name", "yname objectname objectlabel tailname taillabel"),
        role("", "objectsynonym"),
        role("tail's kind", "ytype objectcategory tailtype tailkind"),
        role("", "ysource"),
        role("", "yid"),
    ],
    required: 3,
    positional: [3, 3],
};

/// The places of the roles in [`NODES`].
pub(super) mod node {
    pub const ID: usize = 0;
    pub const NAME: usize = 1;
    pub const KIND: usize = 2;
    pub const SYNONYMS: usize = 3;
    pub const LABEL: usize = 4;
}

pub(super) const NODES: Layout = Layout {
    noun: "nodes",
    roles: &[
        role("id", "neoid nodeindex id identifier nodeid entityid curie entity node"),
        role("name", "name nodename entityname preferredname displayname symbol title"),
        role("kind", "neolabel kind category nodetype entitytype type class labels"),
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

/// A heading without the type that Neo4j adds to it, and without the `#` of a header that is written as a comment.
pub(super) fn bare(heading: &str) -> &str {
    const TYPES: [&str; 9] = ["string", "boolean", "int", "long", "float", "double", "short", "date", "datetime"];
    let typed = neo4j_parts(heading).filter(|(_, kind, _)| TYPES.contains(&kind.trim_end_matches("[]")));
    typed.map_or(heading, |(name, ..)| name).trim_start_matches(['#', ' '])
}

/// A heading's letters and digits, in lower case. Neo4j's typed headings get names of their own.
pub(super) fn plain(heading: &str) -> String {
    let heading = match neo4j_parts(heading) {
        Some((_, "START_ID", _)) => "neostart",
        Some((_, "END_ID", _)) => "neoend",
        Some((_, "TYPE", _)) => "neotype",
        Some((_, "ID", _)) => "neoid",
        Some((_, "LABEL", _)) => "neolabel",
        _ if heading.eq_ignore_ascii_case("_type") => "neotype",
        _ if heading.eq_ignore_ascii_case("_start") => "neostart",
        _ if heading.eq_ignore_ascii_case("_end") => "neoend",
        _ => bare(heading),
    };
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// What a column without a heading is called.
pub(super) fn numbered_heading(column: usize) -> String {
    format!("column{}", column + 1)
}

/// The column with this heading; else with one that differs only in letter case and punctuation.
pub(super) fn find_heading(header: &Record, name: &str) -> Option<usize> {
    let wanted = plain(name);
    let loosely = || header.fields().position(|heading| !wanted.is_empty() && plain(heading) == wanted);
    header.fields().position(|heading| heading == name).or_else(loosely)
}

/// For each role, its column.
pub(super) type Columns = Vec<Option<usize>>;

/// The column that the user gave a role.
#[derive(Clone)]
pub(super) struct Choice {
    pub role: usize,
    /// A heading, or a number from 1.
    pub column: String,
}

impl Choice {
    pub fn new(role: usize, column: &str) -> Self {
        Self { role, column: column.into() }
    }

    /// The column's place, if it was given by number.
    pub fn number(&self) -> Option<usize> {
        self.column.parse::<usize>().ok()?.checked_sub(1)
    }
}

/// What is looked for in a file.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub layout: &'static Layout,
    pub chosen: &'a [Choice],
    /// The relation of a table that has no column for it.
    pub relation_name: Option<&'a str>,
    /// Whether it is that of any table.
    pub relation_is_fixed: bool,
    /// Whether columns with no role may be used.
    pub needs_others: bool,
    /// The header of an earlier file that had nothing else, as Neo4j's have.
    pub inherited: Option<&'a Record>,
}

impl Wanted<'_> {
    /// The layout, with nothing chosen.
    pub fn of(layout: &'static Layout) -> Self {
        Self {
            layout,
            chosen: &[],
            relation_name: None,
            relation_is_fixed: false,
            needs_others: false,
            inherited: None,
        }
    }

    pub fn is_edges(self) -> bool {
        self.layout.required > 1
    }

    pub fn is_chosen(self, role: usize) -> bool {
        self.chosen.iter().any(|choice| choice.role == role)
    }

    /// Whether every role that must have a column has one.
    fn is_complete(self, columns: &Columns) -> bool {
        let is_named = |role: usize| role == edge::RELATION && self.relation_name.is_some();
        (0..self.layout.required).all(|role| columns[role].is_some() || is_named(role))
    }

    /// The columns, if the user gave all that are needed, and all by number.
    pub fn numbered(self) -> Option<Columns> {
        let mut columns = vec![None; self.layout.roles.len()];
        for choice in self.chosen {
            columns[choice.role] = Some(choice.number()?);
        }
        self.is_complete(&columns).then_some(columns)
    }

    /// The columns that have their usual headings.
    pub fn usual(self, headings: &[String]) -> Columns {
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
        // A very short heading, such as `s` or `o`, is too often a value of a row.
        let named = columns.iter().flatten().filter(|&&column| headings[column].len() > 1).count();
        if !self.is_edges() && named > 0 {
            let is_free = |&column: &usize| !headings[column].is_empty() && !columns.contains(&Some(column));
            columns[0] = (0..headings.len())
                .find(is_free)
                .filter(|&free| columns.iter().flatten().all(|&other| free < other))
                .or(columns.get(1).copied().flatten());
        }
        (named >= self.layout.required.min(2)).then_some(columns)
    }

    /// The columns, if `row` is a header that has the required ones.
    pub fn under(self, row: &Record) -> Option<Columns> {
        let headings: Vec<String> = row.fields().map(plain).collect();
        let mut usual = self.usual(&headings);
        if self.is_edges() {
            if self.relation_is_fixed {
                usual[edge::RELATION] = None;
            }
            complete_three(row, &mut usual);
        }
        // Numbers do not show which row is the header, so the usual headings must.
        if self.chosen.iter().all(|choice| choice.number().is_some()) && !self.is_complete(&usual) {
            return None;
        }
        self.with_choices(row, usual).filter(|columns| self.is_complete(columns))
    }

    /// The `usual` columns under the `header`, but for those that the user chose. `None` if it lacks one of those.
    pub fn with_choices(self, header: &Record, usual: Columns) -> Option<Columns> {
        let mut chosen = vec![None; usual.len()];
        for choice in self.chosen {
            chosen[choice.role] = Some(choice.number().or_else(|| find_heading(header, &choice.column))?);
        }
        let mut columns = usual.clone();
        if self.is_edges() {
            // The names and kinds beside the usual ends say nothing of other columns.
            for (end, about) in [edge::HEAD, edge::TAIL].into_iter().zip(edge::ABOUT) {
                if chosen[end].is_some() && chosen[end] != usual[end] && chosen[end] != usual[about.source_id] {
                    about.roles().into_iter().for_each(|role| columns[role] = None);
                }
            }
            if self.relation_is_fixed || chosen[edge::RELATION].is_some_and(|own| Some(own) != usual[edge::RELATION]) {
                columns[edge::QUALIFIED_RELATION..=edge::HEAD_DIRECTION].fill(None);
            }
        } else {
            columns.iter_mut().filter(|column| chosen.contains(column)).for_each(|column| *column = None);
        }
        Some(chosen.into_iter().zip(columns).map(|(chosen, usual)| chosen.or(usual)).collect())
    }

    /// The header's place among a file's first rows, and the columns by it. Whatever stands above a header is a title.
    pub fn find_header(self, sample: &VecDeque<Record>) -> Option<(usize, Columns)> {
        const MOST_TITLES: usize = 20;
        let (at, columns) = sample.iter().enumerate().find_map(|(at, row)| Some((at, self.under(row)?)))?;
        let above = || sample.iter().take(at).filter(|row| !row.is_remark() && !row.field(0).starts_with('!'));
        // A title may happen to hold separators, but rows as wide as the header are data, and then it is no header.
        let as_wide = above().filter(|row| row.width() == sample[at].width()).count();
        (above().count() <= MOST_TITLES && as_wide <= usize::from(self.is_edges())).then_some((at, columns))
    }

    /// The first columns in order.
    pub fn by_position(self, sample: &VecDeque<Record>) -> Columns {
        let Layout { roles, required, positional, .. } = self.layout;
        let first = self.first_with_data(sample);
        let present = (widest(sample) - first).clamp(*required, positional[1]);
        (0..roles.len()).map(|role| (role < present).then_some(first + role)).collect()
    }

    /// The first column that is not empty, and does not only count the rows.
    pub fn first_with_data(self, sample: &VecDeque<Record>) -> usize {
        let width = widest(sample);
        let first = (0..width).take_while(|&column| sample.iter().all(|row| row.field(column).is_empty())).count();
        let counts_from =
            |start: usize| sample.iter().zip(start..).all(|(row, number)| row.field(first) == number.to_string());
        first
            + usize::from(self.is_edges() && width > first + self.layout.required && (counts_from(0) || counts_from(1)))
    }
}

/// The most fields that one of the rows has.
pub(super) fn widest(sample: &VecDeque<Record>) -> usize {
    sample.iter().map(Record::width).max().unwrap_or(0)
}

/// Where one of just three columns is plainly the relation and the others have unusual headings, they are its ends.
fn complete_three(header: &Record, columns: &mut Columns) {
    const PLAINLY: [&str; 6] = ["relation", "predicate", "relationship", "metaedge", "edgetype", "relationtype"];
    let [None, Some(relation), None] = columns[..3] else { return };
    let others: Vec<usize> = (0..header.count()).filter(|&at| at != relation && !header.field(at).is_empty()).collect();
    if let [head, tail] = others[..]
        && PLAINLY.contains(&plain(header.field(relation)).as_str())
        && [head, tail].iter().all(|&end| super::words::names_an_entity(header.field(end)))
    {
        (columns[edge::HEAD], columns[edge::TAIL]) = (Some(head), Some(tail));
    }
}
