// A second pass's rows, kept in the browser until they are saved. A visit has one for each part or animal.
import { browserMemory, data } from "rarefind/shared";
import { saveCsv } from "rarefind/saving";

export const memory = browserMemory(`visits ${data.list}`);

// Read afresh each time, since another tab may be at work.
const cellsOf = (item) => memory.get(`visit ${item.row.visit}`) ?? [{}];
export const entries = () =>
  data.items.flatMap((item) => cellsOf(item).map((cells, copy) => ({ item, copy, row: { ...item.row, ...cells } })));

function change({ item }, action) {
  const rows = cellsOf(item);
  action(rows);
  memory.set(`visit ${item.row.visit}`, rows);
}

export const set = (entry, cells) => change(entry, (rows) => Object.assign(rows[entry.copy], cells));
export const remove = (entry) => change(entry, (rows) => rows.splice(entry.copy, 1));
const addAfter = (entry, cells) => change(entry, (rows) => rows.splice(entry.copy + 1, 0, cells));
const detailsOf = (row) => Object.fromEntries(Object.keys(data.fields).map((name) => [name, row[name]]));

// Writes what the editor says into the sheet's cells. What those mean is for the import to say.
export function write(entry, { fields, start, end, action, split_at_s }, before) {
  const ends = { ...(start && { new_start_s: start }), ...(end && { new_end_s: end }) };
  set(entry, { ...fields, ...ends });
  const row = { ...entry.row, ...fields, ...ends };
  if (action === "strike") set(entry, { not_a_visit: row.not_a_visit === "yes" ? "" : "yes" });
  if (action === "keep") set(entry, { not_a_visit: "no" });
  if (action === "merge") set(entry, { merge_with: row.merge_with ? "" : before.row.visit });
  if (action === "another") addAfter(entry, detailsOf(row));
  if (action === "split") {
    addAfter(entry, { ...detailsOf(row), new_start_s: String(split_at_s), new_end_s: row.new_end_s });
    set(entry, { new_end_s: String(split_at_s) });
  }
}

export function save() {
  const saved = `at ${new Date().toISOString()}`;
  const rows = entries().map(({ row }) => ({ ...row, person: memory.get("name") ?? "", saved }));
  saveCsv(`visits-${data.list}.csv`, data.columns, rows);
}
