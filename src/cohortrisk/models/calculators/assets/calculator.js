"use strict";
// The operations of expressions.py. A missing value is null.
const OF_KNOWN_VALUES = {
  "+": (a, b) => a + b, "-": (a, b) => a - b, "*": (a, b) => a * b, "/": (a, b) => a / b, "^": Math.pow,
  "=": (a, b) => +(a === b), "<>": (a, b) => +(a !== b),
  "<": (a, b) => +(a < b), "<=": (a, b) => +(a <= b), ">": (a, b) => +(a > b), ">=": (a, b) => +(a >= b),
  abs: Math.abs, exp: Math.exp, floor: Math.floor, ln: Math.log, sqrt: Math.sqrt, least: Math.min, greatest: Math.max,
  not: (a) => +!a, concat: (...texts) => texts.join(""), sum: (...addends) => addends.reduce((a, b) => a + b),
};
const OF_ANY_VALUES = {
  is_null: (a) => +(a === null),
  coalesce: (...values) => values.find((value) => value !== null) ?? null,
  and: (...values) => (values.includes(0) ? 0 : values.includes(null) ? null : 1),
  or: (...values) => (values.some(Boolean) ? 1 : values.includes(null) ? null : 0),
  case: (...values) => {
    const chosen = values.findIndex((value, at) => at % 2 === 0 && at < values.length - 1 && value);
    return values.at(chosen < 0 ? -1 : chosen + 1);
  },
};

function valueOf(expression, slots) {
  if (expression === null || typeof expression !== "object") return expression;
  if (!Array.isArray(expression)) return slots.get(expression.slot);
  const name = expression[0], operands = expression.slice(1).map((operand) => valueOf(operand, slots));
  if (name in OF_ANY_VALUES) return OF_ANY_VALUES[name](...operands);
  const value = operands.includes(null) ? null : OF_KNOWN_VALUES[name](...operands);
  return typeof value === "number" && !Number.isFinite(value) ? null : value;
}

const model = JSON.parse(document.getElementById("model").textContent);
const element = (kind, name) => document.getElementById(`${kind}-${name}`);

// An entry's value, and why it has none although something was typed.
function read(entry) {
  const field = element("entry", entry.name), text = field.value.trim();
  if (field.type === "checkbox") return [+field.checked];
  if (text === "") return [null];
  if (entry.levels.length) return [entry.levels[field.selectedIndex - 1]];
  if (entry.type !== "number") return [entry.type === "yes_no" ? +text : text];
  if (/^-?[1-9]\d{0,2},\d{3}$/.test(text)) return [null, "Use a decimal point, and no comma between thousands"];
  if (!/^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text)) return [null, "Enter a number"];
  const [factor, shift] = entry.scales[element("unit", entry.name)?.selectedIndex ?? 0];
  return [Number(text.replace(",", ".")) * factor + shift];
}

function percent(risk) {
  return risk < 0.0005 ? "under 0.1%" : risk >= 0.9995 ? "over 99.9%" : `${(100 * risk).toFixed(1)}%`;
}

function update() {
  const readings = model.entries.map(read);
  const slots = new Map(model.entries.map((entry, at) => [entry.name, readings[at][0]]));
  let isReady = true, isExtrapolated = false;
  model.entries.forEach((entry, at) => {
    const failed = entry.checks.filter(([fails]) => valueOf(fails, slots));
    const fault = readings[at][1] ?? failed.find(([, , isNote]) => !isNote)?.[1];
    const field = element("entry", entry.name), isBlank = field.value.trim() === "";
    element("message", entry.name).textContent = isBlank ? "" : (fault ?? failed[0]?.[1] ?? "");
    field.setAttribute("aria-invalid", Boolean(fault) && !isBlank);
    field.classList.toggle("needed", Boolean(fault) && isBlank);
    isReady &&= !fault;
    isExtrapolated ||= failed.length > 0;
  });
  for (const [key, expression] of isReady ? model.steps : []) slots.set(key, valueOf(expression, slots));
  const risks = model.results.map(([, expression]) => (isReady ? valueOf(expression, slots) : null));
  model.results.forEach(([column], at) => {
    const output = element("result", column);
    output.textContent = risks[at] === null ? "\u2013" : percent(risks[at]);
    output.dataset.value = risks[at] ?? "";
  });
  document.getElementById("status").textContent = !isReady ? "Complete the inputs."
    : risks[0] === null ? "The model does not cover this person."
    : isExtrapolated ? "This is an extrapolation, and may be far out." : "";
}

for (const event of ["input", "change"]) document.addEventListener(event, update);
window.addEventListener("pageshow", update);
update();
