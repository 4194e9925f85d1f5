// What both pages need. People's text reaches the page only through textContent.
/** @type {(id: string) => any} */
export const $ = (id) => document.getElementById(id);
/** @type {(selector: string) => HTMLElement[]} */
export const all = (selector) => Array.from(document.querySelectorAll(selector));
export const data = JSON.parse($("data").textContent);
export const MISSING_VIDEO =
  "This video cannot be played. If this page is inside a zip file, extract the whole folder and open it from there.";

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function alertWith(text) {
  $("alert").textContent = text;
  $("alert").hidden = !text;
}

export function timeText(seconds) {
  const whole = Math.floor(seconds);
  const two = (number) => String(number).padStart(2, "0");
  return `${Math.floor(whole / 3600)}:${two(Math.floor(whole / 60) % 60)}:${two(whole % 60)}`;
}

export const placeText = (row) => `${row.file} at ${timeText(row.start_s)}`;
export const clockText = (row) => row.clock.replace("T", " ");

// Progress kept in the browser, so that closing the tab loses nothing.
export function browserMemory(name) {
  const key = `rarefind ${data.project} ${name}`;
  return {
    load() {
      try {
        return JSON.parse(localStorage.getItem(key)) ?? {};
      } catch {
        return {};
      }
    },
    keep(value) {
      try {
        localStorage.setItem(key, JSON.stringify(value));
      } catch {
        alertWith("This browser cannot keep your progress. Save the CSV before you close the tab.");
      }
    },
  };
}

function csvCell(value) {
  const isFormula = typeof value === "string" && /^ *[=+\-@\t\r]/.test(value) && !/^-\d+(\.\d+)?$/.test(value);
  return `"${`${isFormula ? "'" : ""}${value}`.replaceAll('"', '""')}"`;
}

export function saveCsv(name, columns, rows) {
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column] ?? ""))];
  const text = `\ufeff${lines.map((cells) => cells.map(csvCell).join(",")).join("\r\n")}\r\n`;
  element("a", { href: URL.createObjectURL(new Blob([text], { type: "text/csv" })), download: name }).click();
  $("saved").textContent = `Saved ${name}: move it into the list's folder, or send it back.`;
}
