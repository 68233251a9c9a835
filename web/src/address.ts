// The page's state lives after the # of its address, which a browser never sends to a server.

import { useEffect, useState } from "preact/hooks";
import { type Lists, token } from "./api";

export interface Address {
  view: "ask" | "model";
  query: string;
  lists: Lists;
  /** The id or name of the entity whose proofs are shown. */
  answer: string;
}

const LIST = "list.";

function read(): Address {
  const parts = new URLSearchParams(location.hash.slice(1));
  const given = parts.get("token");
  if (given) {
    // It must not travel on in a shared link.
    token.set(given);
    parts.delete("token");
    history.replaceState(null, "", `#${parts}`);
  }
  const lists = [...parts].filter(([key]) => key.startsWith(LIST)).map(([key, members]) => [key.slice(LIST.length), members.split("\n")]);
  const view = parts.get("view") === "model" ? "model" : "ask";
  return { view, query: parts.get("q") ?? "", lists: Object.fromEntries(lists), answer: parts.get("answer") ?? "" };
}

/** The lists that the query mentions. */
export const usedLists = (query: string, lists: Lists): Lists => Object.fromEntries(Object.entries(lists).filter(([name]) => query.includes(`$${name}`)));

export function link({ view, query, lists, answer }: Address): string {
  const used = Object.entries(usedLists(query, lists));
  const parts = [["view", view === "model" ? view : ""], ["q", query], ["answer", answer], ...used.map(([name, members]) => [LIST + name, members.join("\n")])];
  return `#${new URLSearchParams(parts.filter(([, value]) => value))}`;
}

export type Go = (change: Partial<Address>, isNewPage?: boolean) => void;

/** The state, and a way to change it. Only a new page is a step for the back button. */
export function useAddress(): [Address, Go] {
  const [address, setAddress] = useState(read);
  useEffect(() => {
    const follow = () => setAddress(read());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  const go: Go = (change, isNewPage = false) =>
    setAddress((old) => {
      const next = { ...old, ...change };
      try {
        history[isNewPage ? "pushState" : "replaceState"](null, "", link(next));
      } catch {
        // Safari refuses more than a few changes a second. The next one catches up.
      }
      return next;
    });
  return [address, go];
}
