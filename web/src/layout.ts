// Where the boxes, arrows and labels of a drawing lie. Dagre gives each label room of its own, on its own arrow.

import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from "@dagrejs/dagre";

export interface Box { id: string; title: string; note: string; isMain?: boolean }
export interface Look { colour: "ink" | "predicted" | "against" | "faint" | "accent"; dashes?: string; isThin?: boolean; meaning?: string }
export interface Arrow { from: string; to: string; label: string[]; look: Look; hasHead: boolean }

/** The first box lies at the top, and the others as far down as they are from it. */
export interface Diagram {
  boxes: Box[];
  arrows: Arrow[];
  /** The id of a box that lies below all others. */
  bottom?: string;
  /** What it leaves out. */
  caption?: string;
}

export interface Font { size: number; weight: number; lineHeight: number }
export const FAMILY = "system-ui, sans-serif";
export const TITLE: Font = { size: 13, weight: 600, lineHeight: 16 };
export const SMALL: Font = { size: 11, weight: 400, lineHeight: 14 };
/** The length of an arrow's head. */
export const HEAD = 8;
/** The widths at which the texts of boxes and of labels wrap. */
const ROOMY = { box: 136, label: 104 };
const TIGHT = { box: 84, label: 76 };
const WIDEST_WORD = 220;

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

/** The whole text in lines of at most this width. They break after a space or a hyphen, and within a word only if that is far too wide. */
export function wrapped(text: string, font: Font, most: number): string[] {
  const fits = (line: string, room = most) => widthOf([line.trimEnd()], font) <= room;
  const pieces = text.split(/(?<=[\s\-/])/).flatMap((word) => (fits(word, Math.max(most, WIDEST_WORD)) ? [word] : [...word]));
  const lines = [""];
  for (const piece of pieces) {
    if (!lines[0] || fits(lines.at(-1) + piece)) lines[lines.length - 1] += piece;
    else lines.push(piece);
  }
  return lines;
}

/** A note that is too wide breaks between its parts. */
function noteLines(note: string, most: number): string[] {
  return widthOf([note], SMALL) <= most ? [note] : note.split(" · ").flatMap((part) => wrapped(part, SMALL, most));
}

/** For each box, its place in a search from the first one outward. Arrows are laid out from earlier to later. */
function outwardOrder({ boxes, arrows, bottom }: Diagram): string[] {
  const order: string[] = [];
  for (const { id } of boxes) {
    const reached = new Set(order.includes(id) || id === bottom ? [] : [id]);
    // A set's loop also visits what is added during it.
    for (const here of reached) {
      for (const { from, to } of arrows) {
        const other = from === here ? to : from;
        if ((from === here || to === here) && other !== bottom) reached.add(other);
      }
    }
    order.push(...reached);
  }
  return bottom === undefined ? order : [...order, bottom];
}

export function layOut(diagram: Diagram, isTight = false): Layout {
  const widths = isTight ? TIGHT : ROOMY;
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ nodesep: 14, edgesep: 12, ranksep: 64, marginx: 10, marginy: 10 });
  const order = outwardOrder(diagram);
  // Ids are the user's text, so the nodes go by number.
  const node = (id: string) => `box ${order.indexOf(id)}`;

  const boxes = diagram.boxes.map((box) => {
    const [title, note] = [wrapped(box.title, TITLE, widths.box), noteLines(box.note, widths.box)];
    const width = Math.max(widthOf(title, TITLE), widthOf(note, SMALL)) + 16;
    const frame = { x: 0, y: 0, width, height: title.length * TITLE.lineHeight + note.length * SMALL.lineHeight + 12 };
    graph.setNode(node(box.id), frame);
    return { box, frame, title, note };
  });
  const labelled = diagram.arrows.map((arrow, at) => {
    const lines = arrow.label.flatMap((text) => wrapped(text, SMALL, widths.label));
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
  const frames = [...boxes, ...labelled].map(({ frame }) => frame);
  const arrows = labelled.map(({ arrow, frame, lines, isUpward, upper, lower }, at) => {
    const isLoop = upper === lower;
    const between = (isLoop ? graph.edge(node(upper), `loop ${at}`).points! : frame.points).slice(1, -1);
    const down = route(frameOf(upper), between, isLoop ? frame : frameOf(lower), frames);
    const shifted = (by: number) => down.map(({ x, y }) => ({ x: x + by, y }));
    const points = isLoop ? [...shifted(-4), ...shifted(4).reverse()] : down;
    return { arrow, frame, lines, points: isUpward ? points.reverse() : points };
  });
  const { width, height } = graph.graph();
  return { boxes, arrows, width: width!, height: height!, caption: diagram.caption };
}

/** The way down from one frame to another. It moves sideways only between the rows of frames, so it crosses no label but its own. */
function route(upper: Frame, between: Point[], lower: Frame, frames: Frame[]): Point[] {
  const halfRow = (y: number) => Math.max(0, ...frames.filter((frame) => frame.y === y).map((frame) => frame.height / 2));
  const through = between.flatMap(({ x, y }) => [{ x, y: y - halfRow(y) }, { x, y: y + halfRow(y) }]);
  // `side` is 1 for a frame's bottom and -1 for its top. Arrows that go different ways get different places on it.
  function port(frame: Frame, side: number, toward: Point): Point[] {
    const x = frame.x + (frame.width / 2 - 10) * Math.tanh((toward.x - frame.x) / 160);
    return [{ x, y: frame.y + side * (frame.height / 2 + 1) }, { x, y: frame.y + side * (halfRow(frame.y) + HEAD + 2) }];
  }
  return [...port(upper, 1, through[0]!), ...through, ...port(lower, -1, through.at(-1)!).reverse()];
}
