// The page's state. What can be shared lives after the # of its address, which a browser never sends to a server.

import { useEffect, useRef, useState } from "preact/hooks";
import type { Question, Triple } from "./api";
import { token } from "./server";
import type { Tree } from "./tree";

export const VIEWS = { ask: "Ask", entity: "Look up", model: "The model" };
export const FIRST_ANSWERS = 10;
export const MOST_ANSWERS = 1000;

type Texts = Record<string, string>;

export interface Address {
  view: keyof typeof VIEWS;
  query: string;
  /** Each list as it was pasted, also while the query does not use it. */
  lists: Texts;
  /** The values of Cypher's parameters. */
  parameters: Texts;
  isEnrichment: boolean;
  background: string;
  assume: Triple[];
  /** How many answers each table shows. */
  top: number;
  /** The key of the answer whose proofs are shown. */
  answer: string;
  /** The id of the entity that is looked up, and of the one to connect it to. */
  entity: string;
  other: string;
  /** The builder's rows, with those that the query does not use. The history keeps them, but a link does not. */
  built?: { tree: Tree; version: string };
}

const LIST = "list.";
const PARAMETER = "parameter.";

/** Takes the token out of the address, so that it cannot travel on in a shared link. */
function takeToken(): void {
  const given = /^#token=([^&]*)&?(.*)$/s.exec(location.hash);
  if (!given) return;
  token.set(given[1]!);
  history.replaceState(null, "", `#${given[2]}`);
}

function read(): Address {
  takeToken();
  const parts = new URLSearchParams(location.hash.slice(1));
  const text = (key: string) => parts.get(key) ?? "";
  const startingWith = (prefix: string): Texts =>
    Object.fromEntries([...parts].filter(([key]) => key.startsWith(prefix)).map(([key, value]) => [key.slice(prefix.length), value]));
  return {
    view: Object.hasOwn(VIEWS, text("view")) ? (text("view") as Address["view"]) : "ask",
    query: text("q"),
    lists: { ...history.state?.lists, ...startingWith(LIST) },
    parameters: startingWith(PARAMETER),
    isEnrichment: text("rank") === "enrichment",
    background: text("background"),
    assume: parts.getAll("assume").map((edge) => edge.split("\t")).filter((edge): edge is Triple => edge.length === 3),
    top: Math.min(MOST_ANSWERS, Math.max(FIRST_ANSWERS, parseInt(text("top")) || 0)),
    answer: text("answer"),
    entity: text("entity"),
    other: text("other"),
    built: history.state?.built,
  };
}

/** A name such as "constructor" must not find what every object inherits. */
export const textOf = (texts: Texts, name: string): string => (Object.hasOwn(texts, name) ? texts[name]! : "");

/** Those that the query mentions, and that are not empty. */
export const usedIn = (query: string, texts: Texts) => Object.entries(texts).filter(([name, text]) => text.trim() && query.includes(`$${name}`));

export function link(address: Address): string {
  const { view, query, isEnrichment, top } = address;
  const parts = [
    ["view", view === "ask" ? "" : view],
    ["entity", address.entity],
    ["other", address.other],
    ["q", query],
    ["answer", address.answer],
    ["top", top === FIRST_ANSWERS ? "" : String(top)],
    ["rank", isEnrichment ? "enrichment" : ""],
    ["background", isEnrichment ? address.background : ""],
    ...address.assume.map((edge) => ["assume", edge.join("\t")]),
    ...usedIn(query, address.lists).map(([name, text]) => [LIST + name, text]),
    ...usedIn(query, address.parameters).map(([name, text]) => [PARAMETER + name, text]),
  ];
  return `#${new URLSearchParams(parts.filter(([, value]) => value))}`;
}

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** All that decides the answers. */
export function questionOf({ query, assume, isEnrichment, background, ...address }: Address): Question {
  const lists = usedIn(query, address.lists).map(([name, text]) => [name, [text]]);
  const parameters = usedIn(query, address.parameters).map(([name, text]) => [name, jsonOrText(text)]);
  const question: Question = { query, lists: Object.fromEntries(lists), parameters: Object.fromEntries(parameters), assume };
  if (isEnrichment && lists.length) {
    question.rank_by = "enrichment";
    if (background.trim()) question.background = [background];
  }
  return question;
}

/** A change of the question, after which the answers start from the top again. */
export const asking = (change: Partial<Address>): Partial<Address> => ({ view: "ask", answer: "", top: FIRST_ANSWERS, ...change });

/** The same for a query that the builder did not write. */
export const askingText = (query: string): Partial<Address> => asking({ query, built: undefined });

/** Each change is a step for the Back button. Those in a row with the same `run`, such as the letters of a text, are one. */
export type Go = (change: Partial<Address>, run?: string) => void;

export function useAddress(): [Address, Go] {
  const [address, setAddress] = useState(read);
  const latest = useRef<{ address: Address; run?: string }>({ address });
  useEffect(() => {
    function follow() {
      latest.current = { address: read() };
      setAddress(latest.current.address);
    }
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);

  function go(change: Partial<Address>, run?: string) {
    const next = { ...latest.current.address, ...change };
    const isSameStep = run !== undefined && run === latest.current.run;
    latest.current = { address: next, run };
    setAddress(next);
    try {
      history[isSameStep ? "replaceState" : "pushState"]({ built: next.built, lists: next.lists }, "", link(next));
    } catch {
      // Browsers refuse more than some changes a second. The next one catches up.
    }
  }
  return [address, go];
}
