// How numbers, relations and proofs are put in words.

import type { Edge, Relation } from "./api";

export const grouped = (count: number): string => count.toLocaleString("en");

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${grouped(count)} ${count === 1 ? one : many}`;
}

/** Never "1" unless it is. */
export function showScore(score: number): string {
  if (score === 0 || score === 1) return String(score);
  if (score >= 0.995) return "> 0.99";
  return score >= 0.0995 ? score.toFixed(2) : score >= 0.001 ? score.toFixed(3) : "< 0.001";
}

export const showFactor = (factor: number): string => factor.toLocaleString("en", { maximumSignificantDigits: 2 });

/** The last part of an IRI or a CURIE. */
export const shortName = (name: string): string => (/^(https?:|\w+:\w)/.test(name) && name.split(/[/#:]/).pop()) || name;

export function verb(relation: Pick<Relation, "name"> & { alias?: string | null }): string {
  return shortName(relation.alias ?? relation.name).replaceAll("_", " ").trim() || relation.name;
}

export const kindsName = (kinds: string[]): string => kinds.map(shortName).join(" or ");

export const shortened = (text: string, most: number): string => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);

export function status(edge: Edge): string {
  if (edge.known) return "known";
  if (edge.no_data) return `no data; usual rate ${showScore(edge.score)}`;
  return edge.score === 0 ? "no such edge" : `predicted, ${showScore(edge.score)}`;
}

export function download(name: string, contents: Blob): void {
  const anchor = Object.assign(document.createElement("a"), { href: URL.createObjectURL(contents), download: name });
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}
