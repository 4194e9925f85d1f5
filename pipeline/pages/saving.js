// Saving a page's answers: as a CSV file, or straight into the project if the app opened the page.
import { $, alertWith, data, element } from "rarefind/shared";
import { openedByApp, post, screenAddress } from "rarefind/server";

export const HOW_TO_SAVE = openedByApp
  ? "Press S to save your answers in the project."
  : "Press S to save the CSV, and move it into this list's folder or send it back.";

function csvCell(value) {
  const isFormula = typeof value === "string" && /^ *[=+\-@\t\r]/.test(value) && !/^-\d+(\.\d+)?$/.test(value);
  return `"${`${isFormula ? "'" : ""}${value}`.replaceAll('"', '""')}"`;
}

export function saveCsv(name, columns, rows) {
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column] ?? ""))];
  const text = `\ufeff${lines.map((cells) => cells.map(csvCell).join(",")).join("\r\n")}\r\n`;
  element("a", { href: URL.createObjectURL(new Blob([text], { type: "text/csv" })), download: name }).click();
  $("saved").textContent = `Saved ${name}`;
}

// Whether the app has taken the acts. If not, they are still to be saved as a file.
export async function saveInProject(acts, person) {
  if (!openedByApp) return false;
  try {
    $("saved").textContent = "Saving…";
    await post("team/answers", {
      number: Number(data.items[0].row.list),
      acts: acts.map((act) => ({ ...act, person })),
    });
    location.assign(screenAddress(openedByApp.from));
    return true;
  } catch (error) {
    alertWith(`${error.message} Your answers were saved as a file instead: add it on the Team screen.`);
    return false;
  }
}

if (openedByApp && !data.fields) {
  $("save-words").textContent = "Save and go back";
  document
    .querySelector("header")
    .prepend(
      element(
        "a",
        { href: screenAddress(openedByApp.from), className: "button", title: "Your answers stay in this browser" },
        "← Back",
      ),
    );
}
