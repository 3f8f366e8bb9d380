// Every view is already in the page. The pickers only choose which ones show, and the address remembers them.
const pickers = document.getElementById("pickers");
const selects = [...pickers.elements];
const openingValues = selects.map((select) => select.value);
const exhibits = [...document.querySelectorAll("#picked .exhibit")];

const whyAbsent = {
  model: "A model is left out where it scored nobody, or has no such result, as a points score has no calibration.",
  subgroup: "Fine and small subgroups get only the main exhibits, in the main population. The tables in the results folder have them all.",
  population: "Only the main population gets every exhibit.",
  threshold: "Only the first three thresholds get figures, and a score has cut-offs of its own.",
  horizon: "Only the main horizon gets every exhibit.",
};

// The model picker may hold two, with a comma between them.
const picked = ({ name, value }) => (name === "model" ? value.split(",") : [value]).filter(Boolean);

// The pickers whose choice a view has nothing for.
function misfits(view) {
  const suits = JSON.parse(view.dataset.suits);
  const fits = (select) => picked(select).some((choice) => suits[select.name].includes(choice));
  return selects.filter((select) => select.value && suits[select.name] && !fits(select));
}

// What a view shows in place of the picks that do not change it.
function unmoved(view) {
  const suits = JSON.parse(view.dataset.suits);
  const ignored = selects.filter(({ name, value }, place) => value !== openingValues[place] && !suits[name]);
  const opening = (select) => [...select.options].find((option) => option.value === openingValues[selects.indexOf(select)]).text;
  const whom = ignored.filter(({ name }) => name === "population" || (name === "subgroup" && !view.querySelector("[data-subgroup]")));
  return whom.length ? `This does not follow the ${whom.map(({ name }) => name).join(" or ")} that you picked. Unless it names others, it shows: ${whom.map(opening).join(", ")}.` : "";
}

function show() {
  const models = picked(pickers.model);
  for (const exhibit of exhibits) {
    const views = [...exhibit.querySelectorAll(".view")];
    const wanting = views.map(misfits);
    const fitting = views.filter((_, place) => !wanting[place].length);
    const chosen = fitting.find((view) => JSON.parse(view.dataset.suits).model?.includes(models[0])) ?? fitting[0];
    for (const view of views) view.hidden = view !== chosen;
    const [absent, remark] = exhibit.querySelectorAll(".absent, .unmoved");
    absent.hidden = Boolean(chosen);
    remark.textContent = chosen ? unmoved(chosen) : "";
    remark.hidden = !remark.textContent;
    if (chosen) emphasize(chosen, models, pickers.subgroup.value);
    else {
      const fewest = wanting.reduce((one, other) => (other.length < one.length ? other : one));
      const names = fewest.map((select) => `the ${select.name} “${select.selectedOptions[0].text}”`);
      const reasons = fewest.map(({ name }) => whyAbsent[name]);
      absent.textContent = `This has nothing for ${names.join(" and ")}, with the other choices as they are. ${reasons.join(" ")}`;
    }
  }
}

// Where each model has a panel, move those of the picked ones side by side and crop the figure to them.
function showAlone(picture, models) {
  const svg = picture.lastElementChild, cells = JSON.parse(picture.dataset.cells);
  const shown = models.filter((model) => Object.hasOwn(cells, model));
  const top = Math.min(...Object.values(cells).map((cell) => cell[1]));
  picture.whole ??= [svg.getAttribute("viewBox"), svg.getAttribute("width"), svg.getAttribute("height")];
  for (const part of svg.querySelectorAll(":scope > g > :is([data-model], [data-legend])")) {
    const place = shown.indexOf(part.dataset.model), cell = cells[part.dataset.model];
    setAttribute(part, "display", shown.length && place < 0 ? "none" : null);
    setAttribute(part, "transform", place < 0 ? null : `translate(${place * cell[2] - cell[0]} ${top - cell[1]})`);
  }
  let frame = picture.whole;
  if (shown.length) {
    const [, , width, height] = cells[shown[0]], zoom = (3.5 * 72) / width; // One column of a journal for each.
    const size = [shown.length * width, top + height];
    frame = [`0 0 ${size.join(" ")}`, ...size.map((points) => `${points * zoom}pt`)];
  }
  ["viewBox", "width", "height"].forEach((name, place) => svg.setAttribute(name, frame[place]));
  picture.style.setProperty("--inches", parseFloat(frame[1]) / 72);
}

function emphasize(view, models, subgroup) {
  for (const picture of view.querySelectorAll("[data-cells]")) showAlone(picture, models);
  for (const part of view.querySelectorAll("[data-model]")) {
    const isOther = models.length > 0 && ![part.dataset.model, part.dataset.versus].some((model) => models.includes(model));
    if (part instanceof HTMLElement) part.classList.toggle("other", isOther);
    // Attributes and not classes, so that a downloaded figure looks the same.
    else if ("band" in part.dataset) setAttribute(part, "display", part.dataset.model === models[0] ? null : "none");
    else setAttribute(part, "opacity", isOther && !part.parentNode.closest("[data-model]") ? 0.18 : null);
  }
  for (const heading of view.querySelectorAll("tr:has(.heading):not([data-model])")) {
    let row = heading.nextElementSibling;
    while (row?.matches(".other") && !row.querySelector(".heading")) row = row.nextElementSibling;
    heading.classList.toggle("other", models.length > 0 && (!row || Boolean(row.querySelector(".heading"))));
  }
  for (const row of view.querySelectorAll("[data-subgroup]")) {
    row.classList.toggle("marked", subgroup !== "all" && row.dataset.subgroup === subgroup);
  }
}

function setAttribute(element, name, value) {
  if (value === null) element.removeAttribute(name);
  else element.setAttribute(name, value);
}

// Views differ in height, so keep what the reader is looking at where it is.
function showInPlace() {
  const top = (element) => element.getBoundingClientRect().top;
  const edge = pickers.getBoundingClientRect().bottom + 60;
  const anchor = exhibits.find((one) => one.checkVisibility() && one.getBoundingClientRect().bottom > edge);
  const before = anchor && top(anchor);
  show();
  if (anchor) scrollBy(0, top(anchor) - before);
}

function readAddress() {
  const picks = new URLSearchParams(location.search);
  selects.forEach((select, place) => {
    const isKnown = [...select.options].some((option) => option.value === picks.get(select.name));
    select.value = isKnown ? picks.get(select.name) : openingValues[place];
  });
}

pickers.addEventListener("change", () => {
  showInPlace();
  const changed = selects.filter((select, place) => select.value !== openingValues[place]);
  const address = new URL(location);
  address.search = new URLSearchParams(changed.map(({ name, value }) => [name, value]));
  try {
    history.scrollRestoration = "manual"; // On going back, the browser's old position would be in another exhibit.
    history.pushState(null, "", address);
  } catch {
    // A page that is embedded in another has no address of its own.
  }
});

function openFolds(id) {
  const target = id && document.getElementById(id);
  for (let fold = target && target.closest("details"); fold; fold = fold.parentNode.closest("details")) fold.open = true;
  return target;
}

const contents = document.getElementById("contents");
addEventListener("click", ({ target }) => {
  if (target.matches("nav a")) {
    history.scrollRestoration = "auto";
    openFolds(target.hash.slice(1));
  }
  if (!target.matches("#contents summary")) contents.open = false;
});
addEventListener("popstate", () => {
  const before = selects.map(({ value }) => value).join();
  readAddress();
  if (selects.map(({ value }) => value).join() !== before) showInPlace();
});
addEventListener("hashchange", () => openFolds(location.hash.slice(1)));

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll("#picked details:not([open])")];
  for (const details of openedForPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint) details.open = false;
});

pickers.hidden = !pickers.querySelector("label:not([hidden])");
readAddress();
show();
openFolds(location.hash.slice(1));
