// The few things that the page counts by itself. The server words all results.

export const grouped = (count: number): string => count.toLocaleString("en");

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${grouped(count)} ${count === 1 ? one : many}`;
}
