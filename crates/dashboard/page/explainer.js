// The form for a request, and its journey.

import { explain } from "./api.js";
import { byId, make, placeOf, prose } from "./dom.js";

const MARKS = { passes: "✓", refuses: "✗", answers: "←", undecided: "?", unreached: "·" };

/** @type {object | null} */
let asked = null;
let turn = 0;
let shown = "";

/** @param {string} url */
export function explainUrl(url) {
  byId("explainer").reset();
  byId("url").value = url;
  byId("explainer").requestSubmit();
}

/** Asks the last question again, since the config may have changed. */
export async function refresh() {
  if (!asked) return;
  const own = ++turn;
  const answer = await explain(asked).catch((error) => ({ failure: error.message }));
  if (own !== turn || JSON.stringify(answer) === shown) return;
  shown = JSON.stringify(answer);
  const parts = answer.failure === undefined ? draw(answer) : [make("p.summary.error", ...prose(answer.failure))];
  byId("explanation").replaceChildren(...parts);
}

/** @type {(explanation: object) => Node[]} */
function draw({ summary, status, certain, backends, steps, nearMisses }) {
  const fails = status ? status >= 400 : backends.length === 0;
  const tone = fails ? "error" : certain ? "fine" : "warning";
  const parts = [make(`p.summary.${tone}`, ...prose(summary)), make("ol.steps", ...steps.map(step))];
  if (nearMisses.length) parts.push(make("h3", "Near misses"), make("ul.misses", ...nearMisses.map(miss)));
  return parts;
}

/** @type {(step: object) => Node} */
function step({ stage, verdict, text, details, source }) {
  const mark = make("span.mark", MARKS[verdict] ?? "·");
  mark.role = "img";
  mark.ariaLabel = verdict;
  const lines = details.map((detail) => make("p.detail", detail));
  const place = source && make("p.place", placeOf(source));
  return make(
    `li.${verdict}`,
    mark,
    make("span.stage", stage),
    make("div", make("p", ...prose(text)), ...lines, place),
  );
}

/** @type {(miss: object) => Node} */
function miss({ reason, message, help, source }) {
  const title = make("p", make("span.tag.warning", reason), " ", ...prose(message));
  return make("li", title, help && make("p.help", ...prose(help)), make("p.place", placeOf(source)));
}

byId("explainer").addEventListener("submit", (event) => {
  event.preventDefault();
  const [url, method, client, certificate] = ["url", "method", "client", "certificate"].map((id) =>
    byId(id).value.trim(),
  );
  const lines = byId("headers").value.split("\n");
  const headers = lines
    .filter((line) => line.trim())
    .map((line) => {
      const [name, ...value] = line.split(":");
      return { name: name.trim(), value: value.join(":") };
    });
  asked = { url, method: method.toUpperCase(), headers, client, certificate };
  refresh();
});
