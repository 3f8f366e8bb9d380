// Every view is already in the page. The pickers only choose which ones show.
const pickers = document.getElementById("pickers");

function suits(view, choice) {
  const { viewPopulation, viewSubgroup, viewModel } = view.dataset;
  return (
    (!viewPopulation || viewPopulation === choice.population) &&
    (!viewSubgroup || viewSubgroup === choice.subgroup) &&
    (!viewModel || !choice.model || viewModel === choice.model)
  );
}

function show() {
  const choice = Object.fromEntries(new FormData(pickers));
  for (const exhibit of document.querySelectorAll(".exhibit")) {
    const views = [...exhibit.querySelectorAll(".view")];
    const chosen = views.find((view) => suits(view, choice));
    for (const view of views) view.hidden = view !== chosen;
    exhibit.querySelector(".absent").hidden = Boolean(chosen);
    if (chosen) emphasize(chosen, choice);
  }
}

function emphasize(view, choice) {
  const parts = [...view.querySelectorAll("[data-model]")];
  const hasModel = parts.some((part) => part.dataset.model === choice.model);
  for (const part of parts) {
    part.classList.toggle("picked", part.dataset.model === choice.model);
    part.classList.toggle("other", hasModel && part.dataset.model !== choice.model);
  }
  for (const row of view.querySelectorAll("[data-subgroup]")) {
    row.classList.toggle("marked", choice.subgroup !== "all" && row.dataset.subgroup === choice.subgroup);
  }
}

// Views differ in height, so keep what the reader is looking at where it is.
pickers.addEventListener("change", () => {
  const top = (element) => element.getBoundingClientRect().top;
  const edge = pickers.getBoundingClientRect().bottom;
  const anchor = [...document.querySelectorAll(".exhibit")].find((one) => one.getBoundingClientRect().bottom > edge + 60);
  const before = anchor && top(anchor);
  show();
  if (anchor) scrollBy(0, top(anchor) - before);
});

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll("details:not([open])")];
  for (const details of openedForPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint) details.open = false;
});

pickers.hidden = !pickers.querySelector("label:not([hidden]), .mark");
