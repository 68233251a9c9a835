//! Lists of answers, and the grounds of one.

use schemars::JsonSchema;
use serde::Serialize;

use super::proof::ProofView;
use super::{SubjectView, Viewer, capitalised};
use crate::answering::query::{Column, with_condition};
use crate::answering::solve::{Answer, Answers, Enrichment, Filter, Member, SIGNIFICANT};
use crate::base::words::show_score;
use crate::base::words::{counted, grouped};
use crate::output::present::table::field;
use crate::output::present::{
    general_remarks, show_amount, show_chance, show_enrichment, show_factor, show_hub, show_totals, title,
};

/// The known answers, or the others, as a table.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ListView {
    title: String,
    /// What sets them apart, and how many there are.
    subtitle: String,
    /// Whether it is the one that needs no predicted edge.
    known: bool,
    /// The first is that of the answer itself.
    headings: Vec<String>,
    /// How many of the columns name the answer. The others hold numbers.
    naming_columns: usize,
    rows: Vec<AnswerView>,
    /// What a reader should know about the list.
    remarks: Vec<Remark>,
}

/// Something to know about a list.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Remark {
    text: String,
    /// Whether it is a reason to distrust the list.
    is_caution: bool,
    /// The query without the hub that the text is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    without_hub: Option<String>,
}

/// One answer.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct AnswerView {
    /// What tells it from the other answers of both lists. Where any entity can be explained, it is the id.
    key: String,
    /// The id of its first entity.
    id: String,
    /// Among the known answers, or among the others; 0 if it is no answer.
    rank: usize,
    known: bool,
    /// One for each heading of its list.
    cells: Vec<String>,
    /// The score in its first column of numbers, unless it is ranked by a test.
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<f32>,
    /// A short mark, such as its group.
    #[serde(skip_serializing_if = "Option::is_none")]
    tag: Option<String>,
    /// Left out of a list whose answers can be explained one by one.
    #[serde(skip_serializing_if = "Option::is_none")]
    grounds: Option<GroundsView>,
}

/// Why something is an answer, or why not.
#[derive(Clone, Debug, Serialize, JsonSchema)]
struct GroundsView {
    subjects: Vec<SubjectView>,
    verdict: String,
    /// For enrichment: the members of the list that reach it.
    members: Vec<MemberView>,
    proofs: Vec<ProofView>,
}

/// An entity at the end of an edge or a proof.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(super) struct MemberView {
    id: String,
    name: String,
    /// Unless it is certain.
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<String>,
}

impl From<&Member> for MemberView {
    fn from(Member { id, name, score }: &Member) -> Self {
        Self { id: id.clone(), name: name.clone(), score: (*score < 1.0).then(|| show_score(*score)) }
    }
}

impl Viewer<'_> {
    /// The lists of [`crate::Model::ask_apart`] in the order to show them. `assumes` says whether edges were assumed.
    pub fn lists(self, query: &str, [known, predicted]: &[Answers; 2], assumes: bool) -> Vec<ListView> {
        let graph = if assumes { "the graph with the assumed edges" } else { "the graph" };
        let mut first = self.list(query, Filter::Known, known);
        let mut second = self.list(query, Filter::Novel, predicted);
        if !known.totals.is_empty() {
            let remarks = show_totals(known)
                .into_iter()
                .map(|text| Remark { text, is_caution: false, without_hub: None })
                .collect();
            let subtitle = format!("of the answers that follow from {graph}");
            return vec![ListView { title: "Counts".into(), subtitle, headings: Vec::new(), remarks, ..first }];
        }
        if known.test.is_some() {
            second.title = "Enrichment with predicted edges".into();
            second.subtitle = "without what is significant on known ones".into();
            // An entity can be in both lists, with another test in each.
            for row in &mut second.rows {
                row.key += "\tpredicted";
            }
            return vec![first, second];
        }
        let (shown, all) = (known.answers.len(), grouped(known.known_count));
        let count = if known.known_count > shown { format!("the first {} of {all}", grouped(shown)) } else { all };
        first.title = "Known answers".into();
        first.subtitle = format!("follow from {graph}: {count}");
        second.subtitle = "need an edge that the graph lacks".into();
        let has_counts = known.columns.iter().any(|column| column.count.is_some());
        if has_counts { vec![first] } else { vec![second, first] }
    }

    fn list(self, query: &str, section: Filter, result: &Answers) -> ListView {
        let mut headings: Vec<String> = result.columns.iter().map(|column| column.name.clone()).collect();
        if headings.is_empty() {
            headings.push("Answer".into());
        }
        let naming_columns = headings.len();
        let numbers: &[&str] = match (&result.test, result.columns.is_empty()) {
            (Some(_), _) => &["Overlap", "Expected", "p", "q"],
            (None, true) => &["Score", "Edges"],
            (None, false) => &["Score"],
        };
        headings.extend(numbers.iter().map(|heading| heading.to_string()));

        let mut remarks: Vec<Remark> = general_remarks(result)
            .into_iter()
            .map(|text| Remark { is_caution: result.caution.as_ref() == Some(&text), text, without_hub: None })
            .collect();
        for hub in &result.hubs {
            remarks.push(Remark {
                text: show_hub(hub),
                is_caution: false,
                without_hub: with_condition(self.0, query, &hub.exclude),
            });
        }
        let has_grounds = !result.columns.is_empty() || result.test.is_some();
        let rows = result.answers.iter().map(|answer| self.answer(answer, &result.columns, has_grounds)).collect();
        ListView {
            title: title(section, result),
            subtitle: String::new(),
            known: section == Filter::Known,
            headings,
            naming_columns,
            rows,
            remarks,
        }
    }

    /// The one answer of [`crate::Model::explain`].
    pub fn explained(self, result: &Answers) -> AnswerView {
        self.answer(&result.answers[0], &result.columns, true)
    }

    fn answer(self, answer: &Answer, columns: &[Column], has_grounds: bool) -> AnswerView {
        let entities = if answer.values.is_empty() { std::slice::from_ref(&answer.entity) } else { &answer.values };
        let tag = match &answer.enrichment {
            Some(test) => (test.q >= SIGNIFICANT).then(|| "not significant".into()),
            None => answer.group.map(|group| format!("group {group}")),
        };
        let grounds = || GroundsView {
            subjects: entities.iter().map(|entity| self.subject(entity)).collect(),
            verdict: verdict(answer),
            members: answer.enrichment.iter().flat_map(|test| &test.members).map(MemberView::from).collect(),
            proofs: answer.proofs.iter().map(|proof| self.proof(proof)).collect(),
        };
        AnswerView {
            key: entities.iter().map(|entity| entity.id.as_str()).collect::<Vec<_>>().join("\t"),
            id: answer.entity.id.clone(),
            rank: answer.rank,
            known: answer.known,
            cells: cells(answer, columns),
            score: answer.enrichment.is_none().then_some(answer.score),
            tag,
            grounds: has_grounds.then(grounds),
        }
    }
}

fn cells(answer: &Answer, columns: &[Column]) -> Vec<String> {
    let mut cells = Vec::new();
    for column in columns {
        cells.push(match (column.value.map(|at| &answer.values[at]), &column.property) {
            (Some(entity), None) => entity.name.clone(),
            (Some(entity), Some(property)) => field(entity, property).unwrap_or_default(),
            (None, _) => grouped(column.count.map_or(0, |at| answer.counts[at])),
        });
    }
    if columns.is_empty() {
        cells.push(answer.entity.name.clone());
    }
    match &answer.enrichment {
        Some(Enrichment { overlap, expected, size, p, q, .. }) => {
            let share = format!("{} of {}", show_amount(*overlap), show_amount(*size));
            cells.extend([share, show_factor(*expected), show_chance(*p), show_chance(*q)]);
        }
        None if columns.is_empty() => cells.extend([show_score(answer.score), grouped(answer.entity.degree)]),
        None => cells.push(show_score(answer.score)),
    }
    cells
}

fn verdict(answer: &Answer) -> String {
    let (rank, score) = (grouped(answer.rank), show_score(answer.score));
    if let Some(test) = &answer.enrichment {
        let members = counted(test.members.len(), "member");
        return format!("{}. It is reached from {members} of the list.", capitalised(&show_enrichment(test)));
    }
    let mut verdict = match (answer.rank, answer.known) {
        (0, _) => return "No answer: a part of the question fails.".into(),
        (_, true) if answer.score == 1.0 => format!("A known answer, number {rank} among those."),
        (_, true) => format!("A known answer, number {rank} among those, with a score of {score}."),
        (_, false) => format!("A predicted answer, number {rank} among those, with a score of {score}."),
    };
    if let Some(lift) = answer.lift.map(show_factor) {
        verdict += &format!(" Its predicted edges are {lift} times as likely as degrees alone would make them.");
    }
    verdict
}
