// Every view is already in the page. The pickers only choose which ones show, and the address remembers them.
const pickers = document.getElementById("pickers");
const selects = [...pickers.elements];
const openingValues = selects.map((select) => select.value);
const exhibits = [...document.querySelectorAll("#picked .exhibit")];

// The pickers whose choice a view has nothing for.
function misfits(view) {
  const suits = JSON.parse(view.dataset.suits);
  return selects.filter(({ name, value }) => value && suits[name] && !suits[name].includes(value));
}

function show() {
  for (const exhibit of exhibits) {
    const views = [...exhibit.querySelectorAll(".view")];
    const wanting = views.map(misfits);
    const chosen = views[wanting.findIndex((list) => !list.length)];
    for (const view of views) view.hidden = view !== chosen;
    const absent = exhibit.querySelector(".absent");
    absent.hidden = Boolean(chosen);
    if (chosen) emphasize(chosen, pickers.model.value, pickers.subgroup.value);
    else {
      const fewest = wanting.reduce((one, other) => (other.length < one.length ? other : one));
      const names = fewest.map((select) => `the ${select.name} “${select.selectedOptions[0].text}”`);
      absent.textContent = `This has nothing for ${names.join(" and ")}, with the other choices as they are.`;
    }
  }
}

function emphasize(view, model, subgroup) {
  for (const part of view.querySelectorAll("[data-model]")) {
    const isOther = Boolean(model) && ![part.dataset.model, part.dataset.versus].includes(model);
    if (part instanceof HTMLElement) part.classList.toggle("other", isOther);
    // Attributes and not classes, so that a downloaded figure looks the same.
    else if ("band" in part.dataset) setAttribute(part, "display", part.dataset.model === model ? null : "none");
    else setAttribute(part, "opacity", isOther && !part.parentNode.closest("[data-model]") ? 0.18 : null);
  }
  for (const heading of view.querySelectorAll("tr:has(.heading):not([data-model])")) {
    let row = heading.nextElementSibling;
    while (row?.matches(".other") && !row.querySelector(".heading")) row = row.nextElementSibling;
    heading.classList.toggle("other", Boolean(model) && (!row || Boolean(row.querySelector(".heading"))));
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
  show();
}

pickers.addEventListener("change", () => {
  showInPlace();
  const changed = selects.filter((select, place) => select.value !== openingValues[place]);
  const address = new URL(location);
  address.search = new URLSearchParams(changed.map(({ name, value }) => [name, value]));
  try {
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
  if (target.matches("nav a")) openFolds(target.hash.slice(1));
  if (!target.matches("#contents summary")) contents.open = false;
});
addEventListener("popstate", readAddress);
addEventListener("hashchange", () => openFolds(location.hash.slice(1)));

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll("details:not([open])")];
  for (const details of openedForPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint) details.open = false;
});

pickers.hidden = !pickers.querySelector("label:not([hidden])");
readAddress();
openFolds(location.hash.slice(1));
