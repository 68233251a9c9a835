// Saving a table or a drawing as a file.

export function download(name: string, contents: Blob): void {
  const anchor = Object.assign(document.createElement("a"), { href: URL.createObjectURL(contents), download: name });
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}

/** The drawing with its colours written out. They are the light ones, since a file ends up on paper or a slide. */
function standAlone(svg: SVGSVGElement): Blob {
  const copy = svg.cloneNode(true) as SVGSVGElement;
  copy.removeAttribute("style");
  const swatch = document.body.appendChild(document.createElement("span"));
  swatch.style.colorScheme = "light";
  for (const element of copy.querySelectorAll("[fill], [stroke]")) {
    for (const paint of [element.getAttributeNode("fill"), element.getAttributeNode("stroke")]) {
      if (!paint?.value.startsWith("var(")) continue;
      swatch.style.color = paint.value;
      paint.value = getComputedStyle(swatch).color;
    }
  }
  swatch.remove();
  return new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
}

export const saveSvg = (svg: SVGSVGElement, name: string): void => download(`${name}.svg`, standAlone(svg));

export async function savePng(svg: SVGSVGElement, name: string): Promise<void> {
  const SCALE = 3;
  const image = Object.assign(new Image(), { src: URL.createObjectURL(standAlone(svg)) });
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width: SCALE * image.width, height: SCALE * image.height });
  canvas.getContext("2d")!.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  canvas.toBlob((png) => png && download(`${name}.png`, png));
}
