// Starts the page, and routes keys and buttons to the commands.

import { ask } from "./api.js";
import { COMMANDS, commandFor } from "./commands.js";
import { byId, element, fill, toast } from "./dom.js";
import { drawFrames, relist, show } from "./frame-list.js";
import { items, proposals } from "./labels.js";
import { drawPanels } from "./panels.js";
import { changed, onChange, state } from "./state.js";
import { redraw } from "./view.js";

const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };
const MOUSE = {
  Drag: "Move a point, a corner or the picture",
  "Right-drag": "Move the picture, with any tool",
  "Right-click": "Delete a point",
};

async function run(name) {
  if (!state.frame || state.dragging) return;
  try {
    await COMMANDS[name].run();
  } catch (error) {
    toast(error.message);
  }
  changed();
}

onChange(() => {
  const { frame, chosen, overview } = state;
  if (!frame) return;
  if (chosen && !items(frame.doc, chosen.shelf)[chosen.key]) state.chosen = null;
  if (!frame.damage) {
    overview.states[frame.number] = !frame.revision
      ? "new"
      : proposals(frame.doc).length
        ? "proposed"
        : "labelled";
  }
  drawPanels();
  drawFrames();
  redraw();
});

addEventListener("click", (event) => {
  const name = event.target.closest("[data-command]")?.dataset.command;
  if (name) run(name);
});
// A button that kept the focus after a click would take the Enter key for itself.
addEventListener("mousedown", (event) => {
  if (!event.target.closest("button")) return;
  event.preventDefault();
  document.activeElement.blur();
});
addEventListener("keydown", (event) => {
  const taken =
    event.target.closest("input[type=search], select, dialog") ||
    (event.key === "Enter" && event.target.closest("button"));
  const name = !taken && commandFor(event);
  if (!name) return;
  event.preventDefault();
  run(name);
});
addEventListener("beforeunload", (event) => state.frame?.unsaved && event.preventDefault());
byId("brightness").oninput = redraw;

for (const node of document.querySelectorAll("[data-command]")) {
  const { keys, help } = COMMANDS[node.dataset.command];
  node.title = `${help} (${keys[0]})`;
  if (keys[0].length === 1) node.append(element("kbd", {}, keys[0]));
}
const helpLine = (keys, help) =>
  element(
    "div",
    {},
    element("dt", {}, ...keys.flatMap((key) => [element("kbd", {}, KEY_NAMES[key] ?? key), " "])),
    element("dd", {}, help),
  );
fill(
  "shortcuts",
  ...Object.values(COMMANDS).map(({ keys, help }) => helpLine(keys, help)),
  ...Object.entries(MOUSE).map(([how, help]) => helpLine([how], help)),
);

state.overview = await ask("GET", "overview");
document.title = `${state.overview.title} · railcert labels`;
byId("title").textContent = state.overview.title;
await relist();
const named = Number(location.hash.slice(1)) - 1;
const firstToDo = Math.max(
  state.overview.states.findIndex((each) => each !== "labelled"),
  0,
);
await show(named in state.overview.names ? named : firstToDo);
