// The second pass's rows. A visit has one, and one more for each further part or animal.
import { browserMemory, data } from "rarefind/shared";
import { saveCsv } from "rarefind/saving";

export const memory = browserMemory(`visits ${data.list}`);
export const speciesField = Object.keys(data.fields).find((name) => name.toLowerCase() === "species");

// Read afresh each time, since another tab may be at work.
const editsOf = (item) => memory.get(`visit ${item.row.visit}`) ?? [{}];
export const entries = () =>
  data.items.flatMap((item) => editsOf(item).map((edit, copy) => ({ item, copy, row: { ...item.row, ...edit } })));

function change({ item }, action) {
  const edits = editsOf(item);
  action(edits);
  memory.set(`visit ${item.row.visit}`, edits);
}

export const set = (entry, values) => change(entry, (edits) => Object.assign(edits[entry.copy], values));
export const addAfter = (entry, values) => change(entry, (edits) => edits.splice(entry.copy + 1, 0, values));
export const remove = (entry) => change(entry, (edits) => edits.splice(entry.copy, 1));
export const startOf = (row) => Number(row.new_start_s || row.start_s);
export const endOf = (row) => Number(row.new_end_s || row.end_s);
export const speciesInUse = () =>
  [...new Set([...data.species, ...entries().map(({ row }) => row[speciesField])])].filter(Boolean);

export function faultIn(row) {
  if (!(startOf(row) < endOf(row))) return "The end must be a number of seconds after the start.";
  const wrong = Object.keys(data.fields).find(
    (name) => data.fields[name] === "count" && !/^(\d*|NA)$/.test(row[name].trim()),
  );
  return wrong ? `“${wrong}” takes a whole number.` : "";
}

export function save() {
  const saved = `at ${new Date().toISOString()}`;
  const rows = entries().map(({ row }) => ({ ...row, person: memory.get("name") ?? "", saved }));
  saveCsv(`visits-${data.list}.csv`, data.columns, rows);
}
