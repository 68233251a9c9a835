// A diagram as SVG, with its key. Looks are attributes, so that they go along when it is saved.

import type { Point } from "@dagrejs/dagre";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { savePng, saveSvg } from "./files";
import { type Diagram, FAMILY, type Font, HEAD, type Layout, layOut, type Look, type PlacedArrow, type PlacedBox, SMALL, TITLE, wrapped } from "./layout";

/** Smaller letters cannot be read, so a wider drawing scrolls. */
const SMALLEST_SCALE = 0.9;
const NARROWEST = 280;
const MARGIN = 10;
const KEY_SAMPLE = 30;

/** The first of the versions that fits the width, or else the last with shorter lines of text. */
function fitting(versions: Diagram[], room: number): Layout {
  for (const version of versions) {
    const layout = layOut(version);
    if (SMALLEST_SCALE * layout.width <= room) return layout;
  }
  return layOut(versions.at(-1)!, true);
}

/** `versions` go from the fullest to the barest. */
export function Drawing({ name, versions }: { name: string; versions: Diagram[] }) {
  const [figure, svg] = [useRef<HTMLElement>(null), useRef<SVGSVGElement>(null)];
  const [room, setRoom] = useState(0);
  useLayoutEffect(() => {
    const measure = () => setRoom(figure.current!.clientWidth);
    measure();
    addEventListener("resize", measure);
    return () => removeEventListener("resize", measure);
  }, []);
  const layout = useMemo(() => (room ? fitting(versions, room) : undefined), [JSON.stringify(versions), room]);
  if (!layout) return <figure ref={figure} />;

  const width = Math.ceil(Math.max(layout.width, NARROWEST));
  const key = keyRows(layout, width);
  const height = Math.ceil(key.end + MARGIN);
  return (
    <figure ref={figure}>
      <div class="scroll" tabIndex={0} role="group" aria-label={name}>
        <svg ref={svg} role="img" aria-label={name} viewBox={`0 0 ${width} ${height}`} width={width} height={height} font-family={FAMILY}
          style={{ minWidth: `${SMALLEST_SCALE * width}px` }}>
          <rect width={width} height={height} fill="var(--panel)" />
          <g transform={`translate(${(width - layout.width) / 2} 0)`} text-anchor="middle">
            {layout.arrows.map((placed) => <ArrowLine {...placed} />)}
            {layout.arrows.map((placed) => <ArrowLabel {...placed} />)}
            {layout.boxes.map((placed) => <BoxShape {...placed} />)}
          </g>
          <g class="key">
            {key.rows.map(({ look, lines, x, y }) => (
              <>
                {look && <path d={`M${MARGIN} ${y + SMALL.lineHeight / 2}h${KEY_SAMPLE - 6}`} {...stroke(look)} />}
                <Lines lines={lines} x={x} top={y} font={SMALL} colour="faint" />
              </>
            ))}
          </g>
        </svg>
      </div>
      <figcaption class="row">
        <span class="note">{SMALLEST_SCALE * width > room && "Scroll sideways for the rest."}</span>
        <button onClick={() => savePng(svg.current!, name)}>Save as PNG</button>
        <button onClick={() => saveSvg(svg.current!, name)}>Save as SVG</button>
      </figcaption>
    </figure>
  );
}

/** A row for each look that is used, and one for the caption. */
function keyRows({ arrows, caption, height }: Layout, width: number) {
  const looks = [...new Map(arrows.map(({ arrow: { look } }) => [look.meaning, look])).values()];
  const entries: { look?: Look; text?: string }[] = [...looks.map((look) => ({ look, text: look.meaning })), { text: caption }];
  const rows = [];
  let y = height + 2;
  for (const { look, text } of entries) {
    if (!text) continue;
    const x = MARGIN + (look ? KEY_SAMPLE : 0);
    const lines = wrapped(text, SMALL, width - x - MARGIN);
    rows.push({ look, lines, x, y });
    y += lines.length * SMALL.lineHeight + 2;
  }
  return { rows, end: y };
}

const stroke = ({ colour, dashes, isThin }: Look) => ({ fill: "none", stroke: `var(--${colour})`, "stroke-width": isThin ? 0.9 : 1.8, "stroke-dasharray": dashes });

function Lines({ lines, x, top, font, colour }: { lines: string[]; x: number; top: number; font: Font; colour: string }) {
  return (
    <text font-size={font.size} font-weight={font.weight} fill={`var(--${colour})`}>
      {lines.map((line, at) => <tspan x={x} y={top + (at + 0.77) * font.lineHeight}>{line}</tspan>)}
    </text>
  );
}

/** It passes each point upright, so its head points straight up or down. */
function curve(points: Point[]): string {
  let path = `M${points[0]!.x} ${points[0]!.y}`;
  for (let at = 1; at < points.length; at++) {
    const [from, to] = [points[at - 1]!, points[at]!];
    const middle = (from.y + to.y) / 2;
    path += `C${from.x} ${middle} ${to.x} ${middle} ${to.x} ${to.y}`;
  }
  return path;
}

function ArrowLine({ arrow: { look, hasHead }, points }: PlacedArrow) {
  const end = points.at(-1)!;
  const back = Math.sign(points.at(-2)!.y - end.y) * HEAD;
  const line = hasHead ? [...points.slice(0, -1), { x: end.x, y: end.y + back }] : points;
  return (
    <>
      <path class="edge" d={curve(line)} {...stroke(look)} />
      {hasHead && <path d={`M${end.x} ${end.y}l-4.5 ${back}h9z`} fill={`var(--${look.colour})`} />}
    </>
  );
}

function ArrowLabel({ arrow, frame: { x, y, width, height }, lines }: PlacedArrow) {
  return (
    <g class="label">
      <rect x={x - width / 2} y={y - height / 2} width={width} height={height} rx="4" fill="var(--panel)" />
      <Lines lines={lines} x={x} top={y - height / 2 + 2} font={SMALL} colour={arrow.look.colour} />
    </g>
  );
}

function BoxShape({ box, frame: { x, y, width, height }, title, note }: PlacedBox) {
  const top = y - height / 2;
  const paint = box.isMain ? { fill: "var(--chosen)", stroke: "var(--accent)" } : { fill: "var(--page)", stroke: "var(--line)" };
  return (
    <g class="box">
      <rect x={x - width / 2} y={top} width={width} height={height} rx="8" stroke-width="1.5" {...paint} />
      <Lines lines={title} x={x} top={top + 6} font={TITLE} colour="ink" />
      <Lines lines={note} x={x} top={top + 6 + title.length * TITLE.lineHeight} font={SMALL} colour="faint" />
    </g>
  );
}
