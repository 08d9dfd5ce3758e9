// A set's values as colours and as words. A set is a layer of points, or the image. fields.py is the other side.

const NO_COLOUR = "#dddddd";
const BRIEF_FIELDS = 7;
const BRIEF_VARIABLES = 6;

// Users' text only ever enters the page as a text node.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const aside = (text) => element("div", { className: "aside" }, text);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const labelOf = (set, row) => (set.idName ? "" : "Row ") + (set.labels ?? set.ids)[row];
const channels = (colour) => [1, 3, 5].map((start) => parseInt(colour.slice(start, start + 2), 16));

function rounded(value, digits = 5) {
  if (value !== 0 && Math.abs(value) < 1e-5) return value.toPrecision(3);
  return value.toLocaleString("en", Math.abs(value) >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits });
}

// A value as a table's first column spells it.
function keyOf({ levels, values }, row) {
  return values[row] === null ? null : String(levels ? levels[values[row]] : values[row]);
}

// A colour for each of a set's values.
function painter({ colours, names, low, high }) {
  if (names) return (value) => colours[value] ?? NO_COLOUR;
  const stops = colours.map(channels);
  const shades = Array.from({ length: 256 }, (_, shade) => {
    const along = (shade / 255) * (stops.length - 1);
    const [below, above] = [stops[Math.floor(along)], stops[Math.ceil(along)]];
    const mixed = below.map((channel, i) => Math.round(channel + (above[i] - channel) * (along % 1)));
    return `#${mixed.map((channel) => channel.toString(16).padStart(2, "0")).join("")}`;
  });
  return (value) => (value === null ? NO_COLOUR : shades[Math.round(255 * Math.min(Math.max((value - low) / (high - low), 0), 1))]);
}

function line(set, field, row) {
  const value = field.values[row];
  const text = value === null ? "missing" : field.levels ? field.levels[value] : rounded(value);
  return element("div", {}, `${set.variables?.includes(field) ? field.name : field.name.replaceAll("_", " ")}: ${text}`);
}

function role(set, row) {
  const [styled] = set.fields;
  const value = styled.values[row];
  if (!set.scale.names) return line(set, styled, row);
  const name = value === null ? `No ${styled.name}` : set.scale.names[value];
  return element("div", {}, row < set.stars ? `${name} (${set.starName})` : name);
}

// What is known of a row. A brief account says how much it leaves out.
function account(set, row, brief) {
  const namesItself = (field) => row < set.stars && (field.name === set.starField || set.labels?.[row].endsWith(`(${keyOf(field, row)})`));
  const ours = set.fields.slice(1).filter((field) => field.values[row] !== null && !namesItself(field));
  const variables = set.variables ?? [];
  const shown = brief ? [...ours.slice(0, BRIEF_FIELDS), ...variables.slice(0, BRIEF_VARIABLES)] : [...ours, ...variables];
  const lines = [role(set, row), ...shown.map((field) => line(set, field, row))];
  const more = ours.length + variables.length - shown.length;
  if (more) lines.push(aside(`${counted(more, "more value")}: click to see ${more === 1 ? "it" : "them"}.`));
  if (set.omitted) lines.push(aside(`${counted(set.omitted, "more variable")} did not fit in this page.`));
  return lines;
}

function entry({ set, row }, ...lines) {
  return element("div", { className: "entry" }, ...(set.ids ? [element("b", {}, labelOf(set, row))] : []), ...lines);
}

function heading(items) {
  return element("div", {}, `${counted(items.length, items[0].set.noun)} at this place:`);
}

// For the pointer: one row in brief, or the names of those that share a place.
function tipFor(items, most = 8) {
  if (items.length === 1) return [entry(items[0], ...account(items[0].set, items[0].row, true))];
  const rest = items.length > most ? `And ${(items.length - most).toLocaleString("en")} more. ` : "";
  const entries = items.slice(0, most).map((item) => entry(item, role(item.set, item.row)));
  return [heading(items), ...entries, aside(`${rest}Click for all their values.`)];
}

// For a click or a tap: every row at the place, the first of them open.
function cardFor(items) {
  if (items.length === 1) return entry(items[0], ...account(items[0].set, items[0].row, false));
  const entries = items.map(({ set, row }, position) => {
    const details = element("details", { className: "entry", open: !position }, element("summary", {}, element("b", {}, labelOf(set, row))));
    const fill = () => details.append(...account(set, row, false));
    if (position) details.addEventListener("toggle", fill, { once: true });
    else fill();
    return details;
  });
  const card = element("div", {}, heading(items));
  for (const each of entries) card.append(each);
  return card;
}
