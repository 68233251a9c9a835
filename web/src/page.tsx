// What every part of the page can reach, and links within the page.

import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import { type Address, type Go, link } from "./address";
import type { ModelView } from "./api";

export const Page = createContext<{ model: ModelView; address: Address; go: Go }>(null!);
export const usePage = () => useContext(Page);

/** The ends of the assumed edges, which the graph need not have. */
export const useNewNames = (): string[] => [...new Set(usePage().address.assume.flatMap(([head, , tail]) => [head, tail]))];

interface LinkProps {
  to: Partial<Address>;
  title?: string;
  isCurrent?: boolean;
  children: ComponentChildren;
}

export function Link({ to, title, isCurrent, children }: LinkProps) {
  const { address, go } = usePage();
  // Following the address alone would drop the rows and lists that the query does not use.
  function follow(event: MouseEvent) {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(to);
    scrollTo(0, 0);
  }
  return <a href={link({ ...address, ...to })} title={title} aria-current={isCurrent ? "page" : undefined} onClick={follow}>{children}</a>;
}

/** A name that leads to its entity's own view. */
export function EntityLink({ entity }: { entity: { id: string; name: string; note?: string } }) {
  const title = entity.note ? `${entity.id} · ${entity.note}` : entity.id;
  return <span class="entity"><Link to={{ view: "entity", entity: entity.id, other: "" }} title={title}>{entity.name}</Link></span>;
}

export const Warnings = ({ texts }: { texts: string[] }) => <>{texts.map((text) => <p class="warning">{text}</p>)}</>;
