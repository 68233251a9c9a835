// Where the boxes, arrows and labels of a drawing lie. Dagre gives each label room of its own, on its own arrow.

import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from "@dagrejs/dagre";

export interface Box { id: string; title: string; note: string; isMain?: boolean }
export interface Look { colour: "ink" | "predicted" | "against" | "faint" | "accent"; dashes?: string; meaning?: string }
export interface Arrow { from: string; to: string; label: string[]; look: Look; hasHead: boolean }

/** The first box lies at the top, and the others as far down as they are from it. */
export interface Diagram {
  boxes: Box[];
  arrows: Arrow[];
  /** What it leaves out. */
  caption?: string;
}

export interface Font { size: number; weight: number; lineHeight: number }
export const FAMILY = "system-ui, sans-serif";
export const TITLE: Font = { size: 13, weight: 600, lineHeight: 16 };
export const SMALL: Font = { size: 11, weight: 400, lineHeight: 14 };
const BOX_TEXT_WIDTH = 136;
const LABEL_WIDTH = 104;

/** A rectangle by its middle. */
export interface Frame extends Point { width: number; height: number }
export interface PlacedBox { box: Box; frame: Frame; title: string[]; note: string[] }
/** Its points run from its tail to its head. */
export interface PlacedArrow { arrow: Arrow; frame: Frame; lines: string[]; points: Point[] }
export interface Layout { boxes: PlacedBox[]; arrows: PlacedArrow[]; width: number; height: number; caption?: string }

const ruler = document.createElement("canvas").getContext("2d")!;

function widthOf(lines: string[], { size, weight }: Font): number {
  ruler.font = `${weight} ${size}px ${FAMILY}`;
  return Math.max(0, ...lines.map((line) => ruler.measureText(line).width));
}

/** The whole text in lines of at most this width. They break after a space or a hyphen, or else within a word. */
export function wrapped(text: string, font: Font, most: number): string[] {
  const fits = (line: string) => widthOf([line.trimEnd()], font) <= most;
  const pieces = text.split(/(?<=[\s\-/])/).flatMap((word) => (fits(word) ? [word] : [...word]));
  const lines = [""];
  for (const piece of pieces) {
    if (fits(lines.at(-1) + piece)) lines[lines.length - 1] += piece;
    else lines.push(piece);
  }
  return lines;
}

/** For each box, its place in a search from the first one outward. Arrows are laid out from earlier to later. */
function outwardOrder({ boxes, arrows }: Diagram): string[] {
  const order: string[] = [];
  for (const { id } of boxes) {
    const reached = new Set(order.includes(id) ? [] : [id]);
    // A set's loop also visits what is added during it.
    for (const here of reached) {
      for (const { from, to } of arrows) {
        if (from === here || to === here) reached.add(from === here ? to : from);
      }
    }
    order.push(...reached);
  }
  return order;
}

export function layOut(diagram: Diagram): Layout {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ nodesep: 14, edgesep: 12, ranksep: 44, marginx: 10, marginy: 10 });
  const order = outwardOrder(diagram);
  // Ids are the user's text, so the nodes go by number.
  const node = (id: string) => `box ${order.indexOf(id)}`;

  const boxes = diagram.boxes.map((box) => {
    const [title, note] = [wrapped(box.title, TITLE, BOX_TEXT_WIDTH), wrapped(box.note, SMALL, BOX_TEXT_WIDTH)];
    const width = Math.max(widthOf(title, TITLE), widthOf(note, SMALL)) + 16;
    const frame = { x: 0, y: 0, width, height: title.length * TITLE.lineHeight + note.length * SMALL.lineHeight + 12 };
    graph.setNode(node(box.id), frame);
    return { box, frame, title, note };
  });
  const labelled = diagram.arrows.map((arrow, at) => {
    const lines = arrow.label.flatMap((text) => wrapped(text, SMALL, LABEL_WIDTH));
    const frame = { x: 0, y: 0, width: widthOf(lines, SMALL) + 8, height: lines.length * SMALL.lineHeight + 4, labelpos: "c" as const, points: [] as Point[] };
    const isUpward = order.indexOf(arrow.from) > order.indexOf(arrow.to);
    const [upper, lower] = isUpward ? [arrow.to, arrow.from] : [arrow.from, arrow.to];
    if (upper === lower) {
      // A loop turns at its label, which hangs below the box.
      graph.setNode(`loop ${at}`, frame);
      graph.setEdge(node(upper), `loop ${at}`, { weight: 3 });
    } else {
      graph.setEdge(node(upper), node(lower), frame, String(at));
    }
    return { arrow, frame, lines, isUpward, upper, lower };
  });
  layout(graph);

  const frameOf = (id: string) => boxes.find(({ box }) => box.id === id)!.frame;
  const arrows = labelled.map(({ arrow, frame, lines, isUpward, upper, lower }, at) => {
    const points = upper === lower
      ? loop(frameOf(upper), graph.edge(node(upper), `loop ${at}`).points!, frame)
      : route(frameOf(upper), frame.points.slice(1, -1), frame, frameOf(lower));
    return { arrow, frame, lines, points: isUpward ? points.reverse() : points };
  });
  const { width, height } = graph.graph();
  return { boxes, arrows, width: width!, height: height!, caption: diagram.caption };
}

/** A place on the box's top (-1) or bottom (1) side. Arrows that go different ways get different places. */
function port(box: Frame, side: number, toward: Point): Point {
  const reach = box.width / 2 - 10;
  return { x: box.x + reach * Math.tanh((toward.x - box.x) / 160), y: box.y + side * (box.height / 2 + 1) };
}

/** It runs straight down through its label, so that the label cannot be taken for another arrow's. */
function route(upper: Frame, between: Point[], label: Frame, lower: Frame): Point[] {
  const through = between.flatMap((point) => (point.y === label.y ? [-1, 1].map((side) => ({ x: label.x, y: label.y + (side * label.height) / 2 })) : [point]));
  return [port(upper, 1, through[0]!), ...through, port(lower, -1, through.at(-1)!)];
}

function loop(box: Frame, line: Point[], label: Frame): Point[] {
  const down = [port(box, 1, label), ...line.slice(1, -1), { x: label.x, y: label.y - label.height / 2 }];
  const shifted = (by: number) => down.map(({ x, y }) => ({ x: x + by, y }));
  return [...shifted(-5), ...shifted(5).reverse()];
}
