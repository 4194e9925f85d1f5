// Whether to go on searching, and what to do next.
import { html } from "rarefind/fields";
import { Said } from "rarefind/app/parts";

export function Advice({ advice, isBrief = false }) {
  const reason = html`<p class="quiet">${advice.reason[0].toUpperCase()}${advice.reason.slice(1)}</p>`;
  const { visits, low, high } = advice;
  return html`<div id="advice" class=${advice.advice === "stop" ? "stop" : ""} role="status">
    <div><strong>${advice.advice === "stop" ? "You can stop searching." : "Go on."}</strong> <${Said} said=${advice.next_step} /></div>
    ${isBrief ? html`<details><summary>${visits === null ? "Why" : `An estimated ${Math.round(visits)} left to find (${low} to ${high})`}</summary>${reason}</details>` : reason}
  </div>`;
}
