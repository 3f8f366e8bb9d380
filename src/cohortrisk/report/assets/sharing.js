// Taking a figure or a table out of the page, as it is shown.
function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function save(name, blob) {
  const link = element("a", "", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function sourceOf(picture) {
  return new XMLSerializer().serializeToString(picture.lastElementChild);
}

async function savePng(picture) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(sourceOf(picture))}`;
  await image.decode();
  const [width, height] = [image.width, image.height].map((pixels) => Math.round((pixels * 300) / 96));
  const canvas = element("canvas", "", { width, height });
  canvas.getContext("2d").drawImage(image, 0, 0, width, height);
  canvas.toBlob((blob) => save(`${picture.dataset.file}.png`, blob));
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
    table.insertRow().append(...cells.map(([text, colSpan]) => element("td", text, { colSpan })));
    lines.push(cells.map(([text, width]) => text + "\t".repeat(width - 1)).join("\t"));
  };
  const rows = [...view.querySelector("table").rows].filter((row) => !row.matches(".other"));
  const cells = rows.map((row) => [...row.cells].filter((cell) => !cell.matches(".other")));
  const width = Math.max(...cells.map((row) => row.length));
  const addNote = (note) => add([[textOf(note), width]]);
  [title, ...view.querySelectorAll(".scope")].forEach(addNote);
  for (const row of cells) add(row.map((cell) => [textOf(cell), Math.min(cell.colSpan, width)]));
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
