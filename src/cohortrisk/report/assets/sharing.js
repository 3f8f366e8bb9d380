// Taking a figure or a table out of the page, as it is shown.
function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function save(name, blob) {
  const link = element("a", "", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// A downloaded figure travels without the page, so it says under itself whom it shows.
function sourceOf(picture) {
  const svg = picture.lastElementChild.cloneNode(true), [, , width, height] = svg.getAttribute("viewBox").split(" ").map(Number);
  const whom = picture.dataset.whom, size = Math.min(7, (1.7 * width) / Math.max(whom.length, 1));
  if (whom) {
    const line = Object.assign(document.createElementNS(svg.namespaceURI, "text"), { textContent: whom });
    const paper = document.createElementNS(svg.namespaceURI, "rect");
    for (const [name, value] of Object.entries({ x: 3, y: height + 8, "font-size": size })) line.setAttribute(name, value);
    for (const [name, value] of Object.entries({ y: height, width, height: 12, fill: "white" })) paper.setAttribute(name, value);
    svg.append(paper, line);
    svg.setAttribute("viewBox", `0 0 ${width} ${height + 12}`);
    svg.setAttribute("height", `${(parseFloat(svg.getAttribute("height")) * (height + 12)) / height}pt`);
  }
  return new XMLSerializer().serializeToString(svg);
}

// A canvas sets no resolution. This is PNG's pHYs chunk for 300 dpi, which goes after the 33 bytes of the header.
const at300Dpi = Uint8Array.of(0, 0, 0, 9, 112, 72, 89, 115, 0, 0, 46, 35, 0, 0, 46, 35, 1, 120, 165, 63, 118);

async function savePng(picture) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(sourceOf(picture))}`;
  await image.decode();
  const [width, height] = [image.width, image.height].map((pixels) => Math.round((pixels * 300) / 96));
  const canvas = element("canvas", "", { width, height });
  canvas.getContext("2d").drawImage(image, 0, 0, width, height);
  canvas.toBlob((blob) => save(`${picture.dataset.file}.png`, new Blob([blob.slice(0, 33), at300Dpi, blob.slice(33)], { type: blob.type })));
}

function textOf(cell) {
  const parts = [...cell.childNodes].map((part) => (part.nodeName === "SUP" ? ` [${part.textContent}] ` : part.textContent));
  const text = parts.join("").replace(/\s+/g, " ").trim();
  // A spreadsheet would run what starts like a formula, and take a quotation mark for the start of a quoted cell.
  return /^[=+\-@"]/.test(text) ? `\u00a0${text}` : text;
}

function copyTable(view, title) {
  const table = element("table", ""), lines = [];
  const add = (cells) => {
    const style = (isBold) => (isBold ? { style: "font-weight: bold" } : {});
    table.insertRow().append(...cells.map(([text, colSpan, isBold]) => element("td", text, { colSpan, ...style(isBold) })));
    lines.push(cells.map(([text, width, isBold]) => text + (isBold ? " [bold]" : "") + "\t".repeat(width - 1)).join("\t"));
  };
  const rows = [...view.querySelector("table").rows].filter((row) => !row.matches(".other"));
  const cells = rows.map((row) => [...row.cells].filter((cell) => !cell.matches(".other")));
  const width = Math.max(...cells.map((row) => row.length));
  const addNote = (note) => add([[textOf(note), width]]);
  [title, ...view.querySelectorAll(".scope")].forEach(addNote);
  for (const row of cells) add(row.map((cell) => [textOf(cell), Math.min(cell.colSpan, width), Boolean(cell.querySelector("b"))]));
  view.querySelectorAll(".caption:not(.hint)").forEach(addNote);
  const fill = (event) => {
    event.clipboardData.setData("text/html", table.outerHTML);
    event.clipboardData.setData("text/plain", lines.join("\n"));
    event.preventDefault();
  };
  // Unlike navigator.clipboard, this also works on an intranet's plain http.
  document.addEventListener("copy", fill);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return isCopied;
}

// On a phone a forest plot scrolls sideways, under a second view of its row labels that stays put.
function pinLabels(picture, number) {
  const svg = picture.lastElementChild, inches = Number(picture.dataset.labels);
  const [labels, use] = ["svg", "use"].map((tag) => document.createElementNS(svg.namespaceURI, tag));
  svg.querySelector(":scope > g").id = `picture-${number}`;
  use.setAttribute("href", `#picture-${number}`);
  labels.setAttribute("viewBox", `0 0 ${72 * inches - 4} ${svg.viewBox.baseVal.height}`);
  labels.setAttribute("preserveAspectRatio", "xMinYMin meet");
  labels.classList.add("labels");
  labels.style.setProperty("--labels", inches - 4 / 72);
  labels.append(use);
  picture.prepend(labels);
}

document.querySelectorAll(".figure .view, .reporttable .view").forEach((view, number) => {
  const picture = view.querySelector(".picture"), actions = element("div", "", { className: "actions" });
  const offer = (text, title, onclick) => actions.append(element("button", text, { type: "button", title, onclick }));
  if (picture) {
    const asSvg = () => new Blob([sourceOf(picture)], { type: "image/svg+xml" });
    offer("↓ SVG", "Download this figure as SVG", () => save(`${picture.dataset.file}.svg`, asSvg()));
    offer("↓ PNG", "Download this figure as PNG", () => savePng(picture));
    if (Number(picture.dataset.labels)) pinLabels(picture, number);
  } else {
    offer("Copy table", "For a spreadsheet or a document", ({ target }) => {
      target.textContent = copyTable(view, view.closest(".exhibit").querySelector("h3")) ? "Copied" : "Could not copy";
      setTimeout(() => (target.textContent = "Copy table"), 1500);
    });
  }
  view.append(actions);
});

// Say so wherever a table or a figure is wider than the screen.
const widths = new ResizeObserver((changes) => {
  for (const { target } of changes) target.parentNode.classList.toggle("wide", target.scrollWidth > target.clientWidth + 1);
});
for (const part of document.querySelectorAll(".picture, .scroller")) widths.observe(part);
