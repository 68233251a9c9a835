// The server's routes for the page, and their JSON. A test holds each type to the one of its name in api/openapi.json.

import { call } from "./server";

export interface KindView { name: string; caption: string; entities: number; variable: string; test: string }
export interface EndView { kinds: string[]; all_kinds: string[]; caption: string; way: string }
export interface RelationView { name: string; caption: string; written: string; edges: number; symmetric: boolean; head: EndView; tail: EndView }
export interface Example { title: string; kind: string; query: string }
export interface ModelView { name: string; version: string; calibrated: boolean; kinds: KindView[]; relations: RelationView[]; examples: Example[] }
export interface Status { problem?: string }
export interface Metrics { mrr: number; hits10: number }
export interface Judged { mrr: number; hits10: number; count: number; held_out: number; few_edges: boolean; by_degree?: Metrics; intervals: Record<string, [number, number]> }

export interface EntityView { id: string; name: string; note: string; is_between: boolean }
export interface PropertyView { name: string; values: string[] }
export interface SubjectView { id: string; name: string; note: string; properties: PropertyView[] }
export interface MemberView { id: string; name: string; score?: string }
export type Basis = "known" | "assumed" | "predicted" | "absent";
export interface EdgeView {
  head: EntityView; verb: string; tail: EntityView; basis: Basis; status: string; is_against: boolean;
  records: PropertyView[][]; reasons: ReasonView[];
}
export interface StepView { edge: EdgeView; is_forward: boolean }
export interface ReasonView { claim: string; has_weight: boolean; paths: StepView[][] }
export interface ProofView { text: string; edge?: EdgeView; parts: ProofView[]; fails: boolean }
export interface GroundsView { subjects: SubjectView[]; verdict: string; members: MemberView[]; proofs: ProofView[] }
export interface AnswerView { key: string; id: string; rank: number; known: boolean; cells: string[]; score?: number; tag?: string; grounds?: GroundsView }
export interface Remark { text: string; is_caution: boolean; without_hub?: string }
export interface ListView { title: string; subtitle: string; known: boolean; headings: string[]; naming_columns: number; rows: AnswerView[]; remarks: Remark[] }
export interface Results { lists: ListView[]; has_more: boolean; can_explain: boolean; warnings: string[]; with_narrower_terms?: string }
export interface Explanation { answer: AnswerView; warnings: string[] }
export interface Export { csv: string; summary: string; warnings: string[] }

export interface AroundView { way: string; count: string; known: MemberView[]; has_more: boolean; predicted: MemberView[]; query: string }
export interface AlikeView { entity: EntityView; cosine: string; shared: string[] }
export interface DescriptionView { subject: SubjectView; synonyms: string[]; relations: AroundView[]; similar: AlikeView[]; warnings: string[] }
export interface ConnectionView {
  start: EntityView; end: EntityView; edges: EdgeView[]; summary: string; types: ReasonView[]; has_more: boolean; warnings: string[];
}

export interface Named { name: string; kind: string; written: string }
export interface NameView { id: string; name: string; kind: string; note: string; text: string; written: string }
export interface Names { exact?: NameView; suggestions: NameView[]; is_list: boolean }
export interface ListReport { summary: string; unmatched: Record<string, string> }
export interface Completions { start: number; end: number; options: string[] }

export type Operand = { type: "variable"; name: string } | { type: "list"; name: string } | { type: "entities"; named: Named[] };
export type Condition =
  | { type: "atom"; relation: string; head: Operand; tail: Operand; known: boolean }
  | { type: "test"; variable: string; other: Operand }
  | { type: "kind"; variable: string; kind: string }
  | { type: "and"; parts: Condition[] }
  | { type: "or"; parts: Condition[] }
  | { type: "not"; part: Condition }
  | { type: "other"; form: string };
export interface Outline { answer: string; other_answers: string[]; condition: Condition; lists: string[]; parameters: string[]; is_foreign: boolean }

/** A head, a relation and a tail. */
export type Triple = [string, string, string];

/** Each list, and the background, is the text that was pasted. The server parts its entries. */
export interface Question {
  query: string; lists: Record<string, string[]>; parameters: Record<string, unknown>; assume: Triple[]; rank_by?: string; background?: string[];
}

/** The end of a relation at which an entity must fit. */
export type Place = { head_of?: string; tail_of?: string };
export type Typed = Place & { text: string; new_names: string[]; allows_new?: boolean };

const withFields = (path: string, fields: Record<string, string>) => `${path}?${new URLSearchParams(fields)}`;

export const api = {
  model: (signal: AbortSignal) => call<ModelView>("page/model", signal),
  status: (signal: AbortSignal) => call<Status>("page/status", signal),
  accuracy: (signal: AbortSignal) => call<{ relations: Record<string, Judged> }>("accuracy", signal),
  answers: (question: Question, top: number, signal: AbortSignal) => call<Results>("page/answers", signal, { ...question, top }),
  why: (question: Question, entity: string, proofs: number, signal: AbortSignal) => call<Explanation>("page/why", signal, { ...question, entity, proofs }),
  export: (question: Question, signal: AbortSignal) => call<Export>("page/export", signal, question),
  names: (typed: Typed, signal: AbortSignal) => call<Names>("page/names", signal, typed),
  list: (typed: Typed, signal: AbortSignal) => call<ListReport>("page/list", signal, typed),
  entity: (entity: string, signal: AbortSignal) => call<DescriptionView>(withFields("page/entity", { entity }), signal),
  connection: (start: string, end: string, top: number, signal: AbortSignal) =>
    call<ConnectionView>(withFields("page/connection", { start, end, top: String(top) }), signal),
  complete: (query: string, after: string, signal: AbortSignal) => call<Completions>("complete", signal, { query, after }),
  outline: (query: string, signal: AbortSignal) => call<Outline>("outline", signal, { query }),
  translation: (question: Question, signal: AbortSignal) => call<{ query: string }>("page/translation", signal, question),
};

/** The server counts bytes of UTF-8, and JavaScript units of UTF-16. */
export function indexAtByte(text: string, byte: number): number {
  return new TextDecoder().decode(new TextEncoder().encode(text).slice(0, byte)).length;
}
