// Boxes and labelled arrows as SVG, and saving that as an image. Looks are attributes, so that they go along.

import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { download, shortened } from "./words";

export interface Box { x: number; y: number; title: string; note: string; isMain?: boolean }
export interface Arrow {
  from: Box;
  to: Box;
  lines: string[];
  colour: "ink" | "predicted" | "against" | "faint";
  isDashed?: boolean;
  hasHead: boolean;
  /** How far the middle lies to the side of the straight line. */
  bend: number;
  /** Where along it the label is, from 0 to 1. */
  labelAt?: number;
}

const HEIGHT = 40;
const LINE = 14;
const LONGEST = 24;
const FONT = "system-ui, sans-serif";
const ruler = document.createElement("canvas").getContext("2d")!;

export function textWidth(text: string, size: number, weight = 400): number {
  ruler.font = `${weight} ${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

export function boxWidth({ title, note }: Pick<Box, "title" | "note">): number {
  return Math.max(textWidth(shortened(title, LONGEST), 13, 600), textWidth(shortened(note, LONGEST + 8), 11)) + 20;
}

type Point = [number, number];

/** Where the line from the box's middle toward a point leaves the box. */
function rim(box: Box, [x, y]: Point): Point {
  const [dx, dy] = [x - box.x, y - box.y];
  const share = Math.min((boxWidth(box) / 2 + 3) / Math.abs(dx), (HEIGHT / 2 + 3) / Math.abs(dy));
  return [box.x + dx * share, box.y + dy * share];
}

/** The path, its last two points, and the place of its label. */
function route({ from, to, bend, labelAt = 0.5, lines }: Arrow): { path: string; before: Point; end: Point; label: Point } {
  if (from === to) {
    const side = bend < 0 ? 1 : -1;
    const [x, y, far] = [from.x, from.y + (side * HEIGHT) / 2, from.y + side * (HEIGHT / 2 + 36)];
    const label: Point = [x, far + side * (lines.length * LINE) / 2 - side * 4];
    return { path: `M${x - 12} ${y}C${x - 34} ${far} ${x + 34} ${far} ${x + 12} ${y}`, before: [x + 34, far], end: [x + 12, y], label };
  }
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const length = Math.hypot(dx, dy);
  const control: Point = [from.x + dx / 2 - (2 * bend * dy) / length, from.y + dy / 2 + (2 * bend * dx) / length];
  const [start, end] = [rim(from, control), rim(to, control)];
  const along = (axis: 0 | 1) => (1 - labelAt) ** 2 * start[axis] + 2 * labelAt * (1 - labelAt) * control[axis] + labelAt ** 2 * end[axis];
  return { path: `M${start}Q${control} ${end}`, before: control, end, label: [along(0), along(1)] };
}

const labelWidth = (arrow: Arrow): number => Math.max(0, ...arrow.lines.map((line) => textWidth(line, 11))) + 8;

export function Drawing({ name, boxes, arrows, children }: { name: string; boxes: Box[]; arrows: Arrow[]; children?: ComponentChildren }) {
  const svg = useRef<SVGSVGElement>(null);
  const routes = arrows.map((arrow) => ({ arrow, ...route(arrow) }));
  const extents = [
    ...boxes.map((box) => [box.x, box.y, boxWidth(box), HEIGHT] as const),
    ...routes.map(({ arrow, label }) => [...label, labelWidth(arrow), LINE * arrow.lines.length] as const),
  ];
  const span = (axis: 0 | 1) => {
    const ends = extents.flatMap((extent) => [-0.5, 0.5].map((side) => extent[axis] + side * extent[axis ? 3 : 2]));
    return [Math.min(...ends) - 12, Math.max(...ends) - Math.min(...ends) + 24] as const;
  };
  const [[left, width], [top, height]] = [span(0), span(1)];
  return (
    <figure>
      <div class="scroll" tabIndex={0} role="group" aria-label={name}>
        <svg ref={svg} role="img" aria-label={name} viewBox={`${left} ${top} ${width} ${height}`} width={width} height={height} font-family={FONT} text-anchor="middle" style={{ minWidth: `${0.75 * width}px` }}>
          <rect x={left} y={top} width={width} height={height} fill="var(--panel)" />
          {routes.map(({ arrow, path, before, end }) => (
            <g fill={`var(--${arrow.colour})`}>
              <path class="edge" d={path} fill="none" stroke={`var(--${arrow.colour})`} stroke-width="1.6" stroke-dasharray={arrow.isDashed ? "6 4" : undefined} />
              {arrow.hasHead && <path d="M1 0l-9 -4.5v9z" transform={`translate(${end}) rotate(${(Math.atan2(end[1] - before[1], end[0] - before[0]) * 180) / Math.PI})`} />}
            </g>
          ))}
          {routes.map(({ arrow, label }) => (
            <g transform={`translate(${label[0]} ${label[1] - (LINE * arrow.lines.length) / 2})`} font-size="11" fill={`var(--${arrow.colour})`}>
              <rect x={-labelWidth(arrow) / 2} width={labelWidth(arrow)} height={LINE * arrow.lines.length + 2} rx="4" fill="var(--panel)" />
              {arrow.lines.map((line, at) => <text y={LINE * at + 11.5}>{line}</text>)}
            </g>
          ))}
          {boxes.map((box) => (
            <g transform={`translate(${box.x} ${box.y})`}>
              <title>{box.title}</title>
              <rect x={-boxWidth(box) / 2} y={-HEIGHT / 2} width={boxWidth(box)} height={HEIGHT} rx="8" fill={box.isMain ? "var(--chosen)" : "var(--page)"} stroke={box.isMain ? "var(--accent)" : "var(--line)"} stroke-width="1.5" />
              <text y="-2" font-size="13" font-weight="600" fill="var(--ink)">{shortened(box.title, LONGEST)}</text>
              <text y="13" font-size="11" fill="var(--faint)">{shortened(box.note, LONGEST + 8)}</text>
            </g>
          ))}
        </svg>
      </div>
      <figcaption class="row">
        <span class="note">{children}</span>
        <button onClick={() => savePng(svg.current!, name)}>Save as PNG</button>
        <button onClick={() => download(`${name}.svg`, standAlone(svg.current!))}>Save as SVG</button>
      </figcaption>
    </figure>
  );
}

function standAlone(svg: SVGSVGElement): Blob {
  const [copy, theme] = [svg.cloneNode(true) as SVGSVGElement, getComputedStyle(svg)];
  copy.removeAttribute("style");
  for (const paint of [...copy.querySelectorAll("*")].flatMap((element) => [...element.attributes])) {
    paint.value = paint.value.replace(/^var\((--\w+)\)$/, (_, name) => theme.getPropertyValue(name));
  }
  return new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
}

async function savePng(svg: SVGSVGElement, name: string): Promise<void> {
  const SCALE = 3;
  const image = Object.assign(new Image(), { src: URL.createObjectURL(standAlone(svg)) });
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width: SCALE * image.width, height: SCALE * image.height });
  canvas.getContext("2d")!.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  canvas.toBlob((png) => png && download(`${name}.png`, png));
}
