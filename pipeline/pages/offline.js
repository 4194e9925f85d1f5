// A list's own page: its clips are fixed, and answers stay in the browser until they are saved as a CSV.
import { $, browserMemory, data, saveCsv } from "rarefind/shared";

const COLUMNS = "clip label note file start_s end_s clock score reason preview source person person_in_picture".split(" ");

export function offlineSource() {
  const memory = browserMemory(`list ${data.list} ${data.target}`);
  const kept = { said: {}, who: data.items[0].row.person ?? "", ...memory.load() };
  const { items } = data;
  for (const { row } of items) Object.assign(row, kept.said[row.clip]);
  $("who").value = kept.who;
  $("who").addEventListener("input", () => memory.keep(Object.assign(kept, { who: $("who").value })));
  return {
    items,
    finished: () => "That was the last clip. Press S to save the CSV, and move it into this list's folder or send it back.",
    likelyNext: () => [],
    record(changed) {
      Object.assign(kept.said, memory.load().said); // another tab may have been at work
      for (const { row } of changed) {
        kept.said[row.clip] = { label: row.label, note: row.note, person_in_picture: row.person_in_picture };
      }
      memory.keep(kept);
      $("saved").textContent = "Kept in this browser";
    },
    save() {
      const rows = items.map(({ row }) => ({ ...row, person: kept.who, person_in_picture: row.person_in_picture ? "yes" : "" }));
      saveCsv(`list-${data.list}-labels.csv`, COLUMNS, rows);
    },
  };
}
