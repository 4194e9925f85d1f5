// What every page needs. People's text reaches the page only through textContent.
/** @type {(id: string) => any} */
export const $ = (id) => document.getElementById(id);
/** @type {(selector: string) => HTMLElement[]} */
export const all = (selector) => Array.from(document.querySelectorAll(selector));
export const data = JSON.parse($("data").textContent);
export const MISSING_VIDEO =
  "This preview cannot be shown. If this page is inside a zip file, extract the whole folder and open it from there. A finished list also loses the previews that show a flagged person.";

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

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const PHOTO = /\.(jpe?g|png|tiff?|webp|bmp)$/i;
export const placeText = (row) => (PHOTO.test(row.file) ? row.file : `${row.file} at ${timeText(row.start_s)}`);
export const countedFrom = (row) => (PHOTO.test(row.file) ? "after its first photo" : "in the file");
export const clockText = (row) => row.clock.replace("T", " ");

// If a page asks for localStorage before Chromium's main process has learnt of the page, it silently gets one that is
// empty and is never saved. Making a blob's address waits for that process, so it must come before any use of storage.
URL.revokeObjectURL(URL.createObjectURL(new Blob()));

// What is kept in the browser, so that closing the tab loses nothing. Each value has a key of its own, so two tabs
// never write over each other's work.
export function browserMemory(name) {
  const prefix = `rarefind ${data.project} ${name} `;
  const unkept = new Map(); // where the browser refuses to keep anything
  const attempt = (action) => {
    try {
      return action();
    } catch {
      return undefined;
    }
  };
  return {
    get: (key) => unkept.get(key) ?? attempt(() => JSON.parse(localStorage.getItem(prefix + key))) ?? undefined,
    entries() {
      const kept = (attempt(() => Object.keys(localStorage)) ?? []).filter((key) => key.startsWith(prefix));
      const keys = new Set([...kept.map((key) => key.slice(prefix.length)), ...unkept.keys()]);
      return [...keys].map((key) => [key, this.get(key)]).filter(([, value]) => value !== undefined);
    },
    set(key, value) {
      unkept.delete(key);
      if (!attempt(() => (localStorage.setItem(prefix + key, JSON.stringify(value)), true))) {
        unkept.set(key, value);
        alertWith("This browser cannot keep your progress. Save the CSV before you close the tab.");
      }
    },
    remove(key) {
      unkept.delete(key);
      attempt(() => localStorage.removeItem(prefix + key));
    },
    onChangeElsewhere: (handler) => addEventListener("storage", (event) => event.key?.startsWith(prefix) && handler()),
  };
}

export function isTyping({ target }) {
  if (!(target instanceof HTMLInputElement) || ["checkbox", "range"].includes(target.type)) return false;
  return !target.closest("dialog:not([open])"); // a dialog that has just closed keeps the focus until the next frame
}
