// Numbers and messages, as the screens word them.
import { screenAddress } from "rarefind/server";
import { html } from "rarefind/app/state";

// Messages are written for the command line too. Here each command and option is given the name that it has in the app.
const COMMANDS = {
  scan: ["scan", "Scan"],
  run: ["scan", "Scan"],
  review: ["label", "Label"],
  clock: ["cameras", "the camera's Clock"],
  exclude: ["cameras", "leave out"],
  finish: ["visits", "Check the ends"],
  "second-pass": ["visits", "Visits"],
  settle: ["team", "Settle"],
  import: ["team", "Team"],
  log: ["team", "Recent changes"],
  undo: ["team", "Undo, under Recent changes"],
  status: ["team", "Team"],
  audit: ["results", "an audit"],
  report: ["results", "the report"],
};
export const OPTIONS = {
  "--person": "Whose answers",
  "--unnamed": "Who gave the unnamed answers",
  "--list": "List number",
  "--newer": "These are newer",
  "--older": "These are older",
  "--column": "Columns",
  "--skip-missing": "Skip rows with no footage",
  "--as-typed": "Keep my spelling",
  "--frame-interval": "Time-lapse interval",
  "--minutes": "Minutes of watching",
  "--retry": "Try problem files again",
  "--looks-like": "In a few words",
};
const FOR_THE_TERMINAL = / To take this back: rarefind undo \d+|, or see `rarefind \w+ --help`/g;

export function Words({ text }) {
  return text
    .replace(FOR_THE_TERMINAL, "")
    .split(/(`[^`]+`|(?<=\s)--[a-z-]+(?: [A-Z]{4,}\b)?)/)
    .map((part, place) => {
      if (place % 2 === 0) return part;
      const [first, second] = part.replaceAll("`", "").split(" ");
      if (Object.hasOwn(OPTIONS, first)) return `“${OPTIONS[first]}”`;
      if (first !== "rarefind" || !Object.hasOwn(COMMANDS, second)) return part.replaceAll("`", "");
      return html`<a href=${screenAddress(COMMANDS[second][0])}>${COMMANDS[second][1]}</a>`;
    });
}

export const number = (count) => count.toLocaleString("en");
export const percent = (share) => `${Math.floor(100 * share)}%`;
// To the second and with no offset, but with whatever is said after it, such as "(in doubt)".
export const clock = (text) => text.replace(/^(\S{10})[T ](\S{1,8})\S*/, "$1 $2");
export const localTime = (text) => new Date(text).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export function duration(seconds) {
  if (seconds === null) return "length unknown";
  if (seconds < 100) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  if (seconds < 6000) return `${Math.round(seconds / 60)} min`;
  return `${number(Number((seconds / 3600).toFixed(seconds < 36000 ? 1 : 0)))} h`;
}

export const timeLeft = ({ seconds_left }) =>
  seconds_left === null ? "" : `about ${duration(Math.ceil(seconds_left))} left`;
export const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
// Lines like "name = value".
export const pairs = (text) =>
  Object.fromEntries(lines(text).map((line) => [line.split("=")[0].trim(), line.split("=").slice(1).join("=").trim()]));
