// Saving a page's answers as a CSV: to a file, or straight into the project if the app opened the page.
import { $, alertWith, element } from "rarefind/shared";
import { openedByApp, post, screenAddress, upload } from "rarefind/server";

export const HOW_TO_SAVE = openedByApp
  ? "Press S to save your answers in the project."
  : "Press S to save the CSV, and move it into this list's folder or send it back.";

function csvCell(value) {
  const isFormula = typeof value === "string" && /^ *[=+\-@\t\r]/.test(value) && !/^-\d+(\.\d+)?$/.test(value);
  return `"${`${isFormula ? "'" : ""}${value}`.replaceAll('"', '""')}"`;
}

export async function saveCsv(name, columns, rows) {
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column] ?? ""))];
  const file = new File([`\ufeff${lines.map((cells) => cells.map(csvCell).join(",")).join("\r\n")}\r\n`], name, {
    type: "text/csv",
  });
  if (openedByApp) {
    try {
      $("saved").textContent = "Saving…";
      await post("team/import", { uploads: [await upload(file)], leaves_page: true });
      return location.assign(screenAddress(openedByApp.from));
    } catch (error) {
      alertWith(`${error.message} Your answers were saved as a file instead: add it on the Team screen.`);
    }
  }
  element("a", { href: URL.createObjectURL(file), download: name }).click();
  $("saved").textContent = `Saved ${name}`;
}

if (openedByApp) {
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
