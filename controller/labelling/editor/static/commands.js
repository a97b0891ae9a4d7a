// Every command, with its keys and its line in the help.

import { ask } from "./api.js";
import { byId, toast } from "./dom.js";
import { step } from "./frame-list.js";
import * as labels from "./labels.js";
import { deletePoint } from "./pointer.js";
import { state } from "./state.js";
import { chosenTrack, view, zoom } from "./view.js";

function useTool(tool) {
  const extending = state.tool === "select" && chosenTrack()?.["relative position"] === tool;
  const key = extending ? state.chosen.key : tool === "ego" && labels.egoKey(state.frame.doc);
  Object.assign(state, { tool, chosen: key ? { shelf: "tracks", key } : null });
}

async function propose(what, nothing) {
  const { frame } = state;
  if (frame.damage) return;
  const [before, doc] = [frame.committed, JSON.parse(frame.committed)];
  // Asking for the ego track is asking to replace it; undo brings the old one back.
  const ego = what === "ego" && labels.egoKey(doc);
  if (ego) labels.remove(doc, { shelf: "tracks", key: ego });
  toast("Proposing…");
  const result = await ask("POST", `frames/${frame.number}/propose`, {
    document: doc,
    wanted: [what],
  });
  if (state.frame !== frame || JSON.stringify(frame.doc) !== before)
    return toast("The frame changed meanwhile; nothing was proposed.");
  const shelf = what === "ego" ? "tracks" : what;
  const found = (each) => labels.proposals(each).some((mark) => mark.startsWith(shelf));
  const nothingFound = what === "ego" ? !labels.egoKey(result) : !found(result) && !found(doc);
  if (nothingFound) return toast(nothing);
  frame.doc = result;
  if (what === "ego")
    Object.assign(state, { tool: "select", chosen: { shelf, key: labels.egoKey(result) } });
  frame.commit();
  byId("toast").hidden = true;
}

function carry({ shapes }) {
  const { frame } = state;
  if (!frame.previous) return toast("No frame shortly before this one has labels.");
  const blocked = shapes && labels.hasShapes(frame.doc);
  frame.edit((doc) => {
    labels.carryTags(doc, frame.previous.document);
    if (shapes && !blocked) labels.carryShapes(doc, frame.previous.document);
  });
  if (blocked) toast("This frame has shapes already, so only its empty tag groups were filled.");
  else if (shapes) state.tool = "select";
}

function deleteChosen() {
  if (!deletePoint(state.cursor) && state.chosen)
    state.frame.edit((doc) => labels.remove(doc, state.chosen));
}

const nextOf = (values, value) => values[(values.indexOf(value) + 1) % values.length];
const command = (keys, help, run) => ({ keys, help, run });

export const COMMANDS = {
  select: command(["V", "Escape"], "Select and move; finish a track", () => useTool("select")),
  ego: command(["E"], "Draw or extend the ego track", () => useTool("ego")),
  left: command(["L"], "Draw a left track, or extend the selected one", () => useTool("left")),
  right: command(["R"], "Draw a right track, or extend the selected one", () => useTool("right")),
  switch: command(["W"], "Draw a switch", () => useTool("switch")),
  sign: command(["G"], "Draw a sign", () => useTool("sign")),
  rails: command(
    ["S"],
    "Set both rails, the left one, or the right one",
    () => (state.rails = nextOf(["both", "left", "right"], state.rails)),
  ),
  aim: command(
    ["X"],
    "Aim the stencil at the other rail",
    () => (state.aim = nextOf(labels.SIDES, state.aim)),
  ),
  narrower: command([",", "["], "Narrow the stencil", () => (state.stencilScale /= 1.02)),
  wider: command([".", "]"], "Widen the stencil", () => (state.stencilScale *= 1.02)),
  remove: command(
    ["Delete", "Backspace"],
    "Delete the point under the cursor, else the selection",
    deleteChosen,
  ),
  undo: command(["Ctrl+Z"], "Undo", () => state.frame.undo()),
  redo: command(["Ctrl+Y", "Ctrl+Shift+Z"], "Redo", () => state.frame.redo()),
  proposeEgo: command(["P"], "Propose the ego track", () =>
    propose("ego", "The networks find no track in this frame."),
  ),
  proposeSwitches: command(["D"], "Derive the switches from the tracks", () =>
    propose("switches", "No new switch: label both tracks right through a switch first."),
  ),
  proposeTags: command(["A"], "Propose tags", () =>
    propose("tags", "There are no further tags to propose."),
  ),
  confirm: command(["Enter"], "Confirm all proposals", () =>
    state.frame.edit((doc) => labels.confirm(doc, ...labels.proposals(doc))),
  ),
  carry: command(["C"], "Carry over the previous frame's labels", () => carry({ shapes: true })),
  carryTags: command(["T"], "Carry over only its tags", () => carry({ shapes: false })),
  next: command(["N", "ArrowRight"], "Next frame", () => step(1)),
  nextCarrying: command(
    ["Shift+N"],
    "Next frame, with the labels carried over",
    async () => (await step(1)) && !state.frame.revision && carry({ shapes: true }),
  ),
  back: command(["B", "ArrowLeft"], "Previous frame", () => step(-1)),
  zoomIn: command(["+", "="], "Zoom in; or turn the wheel", () => zoom(1.4)),
  zoomOut: command(["-"], "Zoom out", () => zoom(1 / 1.4)),
  fit: command(["F"], "Fit the picture", () => (view.fitted = true)),
  hide: command(["H"], "Hide or show the labels", () => (state.labelsHidden = !state.labelsHidden)),
  help: command(["?"], "This help", () => byId("help").showModal()),
};

export function commandFor({ key, ctrlKey, metaKey, shiftKey, altKey }) {
  const letter = /^[a-z]$/i.test(key);
  const parts = [
    (ctrlKey || metaKey) && "Ctrl",
    altKey && "Alt",
    letter && shiftKey && "Shift",
    letter ? key.toUpperCase() : key,
  ];
  return Object.keys(COMMANDS).find((name) =>
    COMMANDS[name].keys.includes(parts.filter(Boolean).join("+")),
  );
}
