// What every page that is made with Preact needs: its templates, fields and single keys.
import htm from "htm";
import { h } from "preact";
import { useEffect, useRef } from "preact/hooks";

export const html = htm.bind(h);

// `choices` is a list, or an object from each value to its words.
export function Field({ label, hint = "", value = "", choices = undefined, rows = 0, ...rest }) {
  const options = Array.isArray(choices) ? choices.map((choice) => [choice, choice]) : Object.entries(choices ?? {});
  let input = html`<input defaultValue=${value} autocomplete="off" ...${rest} />`;
  if (rows) input = html`<textarea rows=${rows} defaultValue=${value} ...${rest} />`;
  if (choices)
    input = html`<select ...${rest}>${options.map(([own, words]) => html`<option value=${own} selected=${own === value}>${words}</option>`)}</select>`;
  return html`<label class="field"><span>${label}</span>${input}${hint && html`<small>${hint}</small>`}</label>`;
}

export const Tick = ({ label, value = false, ...rest }) =>
  html`<label class="tick"><input type="checkbox" defaultChecked=${value} ...${rest} />${label}</label>`;

// Single keys, while nothing is being typed.
export function useKeys(actions) {
  const latest = useRef();
  latest.current = actions;
  useEffect(() => {
    function onKey(event) {
      const isTaken = event.target.closest(
        event.key === " " ? "input, textarea, select, button, summary" : "input, textarea, select",
      );
      if (
        isTaken ||
        event.ctrlKey ||
        event.metaKey ||
        event.altKey ||
        document.querySelector("dialog[open]") ||
        !latest.current[event.key]
      )
        return;
      event.preventDefault();
      latest.current[event.key]();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
