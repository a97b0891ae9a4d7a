// Everything around the canvas, drawn from the state.

import { button, byId, choices, element, fill } from "./dom.js";
import { show } from "./frame-list.js";
import * as labels from "./labels.js";
import { changed, drawingTrack, isChosen, state } from "./state.js";
import { hasStencil, nextSide } from "./stencil.js";
import { chosenTrack } from "./view.js";

const ATTRIBUTES = {
  tracks: { "relative position": ["ego", "left", "right"] },
  switches: { kind: ["fork", "merge"], direction: ["left", "right", "unknown"] },
  signs: { label: ["Sh0", "Sh1", "Wn7"] },
};
const UNSHOWN = ["model-labelled", "unlisted-tag", "outside-image", "tag-rule"]; // seen elsewhere on the page

const edit = (change) => state.frame.edit(change);
const commandButton = (name, text, key, className = "") => {
  const node = element("button", { className }, text, element("kbd", {}, key));
  node.dataset.command = name;
  return node;
};
function set(values) {
  Object.assign(state, values);
  changed();
}

export function drawPanels() {
  const { frame, overview } = state;
  byId("name").textContent =
    overview.names[frame.number] + (frame.picture || frame.damage ? "" : " (no picture)");
  const [textContent, className] = frame.failure
    ? ["Not saved", "error"]
    : frame.unsaved
      ? ["Saving…", "quiet"]
      : frame.damage
        ? ["Read only", "error"]
        : frame.revision
          ? ["Saved", "good"]
          : ["Not labelled yet", "quiet"];
  Object.assign(byId("saved"), { textContent, className });
  for (const node of document.querySelectorAll("header [data-command]")) {
    const { command } = node.dataset;
    node.ariaPressed = command === state.tool ? "true" : null;
    node.disabled = { undo: frame.history.past, redo: frame.history.future }[command]?.length === 0;
  }
  byId("rails").hidden = !drawingTrack();
  const wording = { both: "Both rails", left: "Left rail", right: "Right rail" };
  fill("rails", ...choices(Object.keys(wording), state.rails, (rails) => set({ rails }), wording));
  byId("hint").textContent = hint();
  drawBanner(frame);
  drawObjects(frame);
  drawTags(frame);
  drawFindings(frame);
}

function hint() {
  if (state.labelsHidden) return "The labels are hidden. H shows them again.";
  if (drawingTrack()) {
    const how =
      state.rails !== "both"
        ? ""
        : hasStencil()
          ? "The stencil sets the other rail: comma and full stop change its width, X its side. "
          : "There is no camera.yaml: set one near and one far pair of points, and the stencil learns the rest. ";
    return `Click on the middle of the ${nextSide(chosenTrack())} rail. ${how}Right-click deletes a point. Esc finishes.`;
  }
  if (state.tool === "switch")
    return "Drag a box around the frog, the blades and the stock rails. Then choose kind and direction on the right.";
  if (state.tool === "sign")
    return "Drag a box around the sign's housing. The monitor judges it as you drag.";
  if (chosenTrack())
    return `Drag a point to move it, or a rail to add a point there. ${chosenTrack()["relative position"][0].toUpperCase()} extends the track. Right-click deletes a point; Delete, the track.`;
  if (state.chosen) return "Drag the box or one of its corners. Delete removes it.";
  if (!labels.hasShapes(state.frame.doc))
    return "Start with the ego track: press P to have it proposed, or E to draw it. The wheel zooms, and dragging moves the picture.";
  return "Click a track or a box to change it. The wheel zooms, and dragging moves the picture.";
}

function download({ committed, number }) {
  const href = URL.createObjectURL(new Blob([committed], { type: "application/json" }));
  element("a", { href, download: `${state.overview.names[number]}.json` }).click();
}

function drawBanner(frame) {
  const count = labels.proposals(frame.doc).length;
  let parts = [];
  if (frame.failure) {
    parts = [
      `Not saved. ${frame.failure.message}`,
      button("Try again", () => state.frame.save()),
      button("Download my version", () => download(state.frame)),
      button("Drop my changes", () => show(state.frame.number, { discard: true })),
    ];
  } else if (frame.damage) {
    parts = [`Read only. ${frame.damage}`];
  } else if (count) {
    parts = [
      `${count === 1 ? "The dashed label is" : `The ${count} dashed labels are`} model-labelled.`,
      commandButton("confirm", "Confirm all", "Enter", "primary"),
    ];
  } else if (frame.previous && !frame.revision && !frame.unsaved) {
    parts = [
      `The faint labels are those of ${frame.previous.name}.`,
      commandButton("carry", "Carry over", "C", "primary"),
      commandButton("carryTags", "Only its tags", "T"),
    ];
  }
  Object.assign(byId("banner"), {
    hidden: !parts.length,
    className: frame.failure || frame.damage ? "error" : "",
  });
  fill("banner", ...parts);
}

function describe(shelf, key, item) {
  if (shelf === "tracks") return `Track ${key}: ${item["relative position"]}`;
  return shelf === "signs"
    ? `Sign ${key}: ${item.label}`
    : `Switch ${key}: ${item.kind}, ${item.direction}`;
}

function setAttribute(shelf, key, name, value) {
  if (shelf === "signs") state.signLabel = value;
  if (shelf === "tracks" && drawingTrack()) state.tool = value;
  edit((doc) => (labels.items(doc, shelf)[key][name] = value));
}

function objectRow({ doc, review }, shelf, key, item) {
  const [chosen, proposed] = [
    isChosen(shelf, key),
    labels.proposals(doc).includes(`${shelf}/${key}`),
  ];
  const verdict = shelf === "signs" && review.signs[key];
  const selectors = Object.entries(ATTRIBUTES[shelf]).map(([name, values]) =>
    element(
      "span",
      { className: "joined" },
      ...choices(values, item[name], (value) => setAttribute(shelf, key, name, value)),
    ),
  );
  return element(
    "div",
    {
      className: ["object", chosen && "chosen", proposed && "proposed"].filter(Boolean).join(" "),
      onclick: () => set({ chosen: { shelf, key }, tool: "select" }),
    },
    element(
      "div",
      {},
      element("i", { className: `dot ${shelf === "tracks" ? item["relative position"] : shelf}` }),
      element("span", { className: "grow" }, describe(shelf, key, item)),
      verdict &&
        element(
          "span",
          { className: verdict.accepted ? "good" : "error" },
          verdict.accepted ? "accepted" : "rejected",
        ),
      proposed && button("Confirm", () => edit((now) => labels.confirm(now, `${shelf}/${key}`))),
      button("×", () => edit((now) => labels.remove(now, { shelf, key })), {
        ariaLabel: "Delete",
        title: "Delete",
      }),
    ),
    chosen && element("div", {}, ...selectors),
    ...(chosen && verdict ? verdict.reasons : []).map((reason) =>
      element("p", { className: "quiet" }, reason),
    ),
  );
}

let shownChosen = null;
function drawObjects(frame) {
  const rows = labels.SHELVES.flatMap((shelf) =>
    Object.entries(labels.items(frame.doc, shelf)).map(([key, item]) =>
      objectRow(frame, shelf, key, item),
    ),
  );
  fill(
    "objects",
    ...rows,
    !rows.length && element("p", { className: "quiet" }, "No tracks, switches or signs yet."),
  );
  const chosen = byId("objects").querySelector(".chosen");
  if (chosen && state.chosen !== shownChosen) chosen.scrollIntoView({ block: "nearest" });
  shownChosen = state.chosen;
}

function drawTags({ doc, review }) {
  const [known, present] = [new Map(Object.entries(state.overview.tags)), labels.tagsOf(doc)];
  const sections = [...new Set([...known.keys(), ...present.keys()])].flatMap((group) => {
    const chips = [...new Set([...(known.get(group) ?? []), ...(present.get(group) ?? [])])].map(
      (tag) =>
        button(
          tag,
          () => edit((now) => labels.clickTag(now, group, tag, state.overview.exclusive)),
          {
            ariaPressed: Boolean(present.get(group)?.includes(tag)),
            className: labels.proposals(doc).includes(`tags/${group}/${tag}`) ? "proposed" : "",
            name: group,
          },
        ),
    );
    const broken = review.findings.filter(
      ({ code, cause }) => code === "tag-rule" && cause.startsWith(`${group} `),
    );
    const flag =
      broken.length > 0 &&
      element(
        "span",
        { className: "note", title: broken.map(({ cause }) => cause).join("\n") },
        " ●",
      );
    return [
      element("h2", {}, group.replaceAll("_", " "), flag),
      element("div", { className: "chips" }, ...chips),
    ];
  });
  fill("tags", ...sections);
}

function drawFindings({ review: { findings }, damage }) {
  const line = (className, text) => element("li", { className }, text);
  const tagRules = findings.filter(({ code }) => code === "tag-rule");
  const lines = findings
    .filter(({ code }) => !UNSHOWN.includes(code))
    .map(({ level, cause }) => line(level, cause));
  if (tagRules.length > 2) lines.push(line("note", "The groups marked ● need tags."));
  else lines.push(...tagRules.map(({ cause }) => line("note", cause.replaceAll("_", " "))));
  fill(
    "findings",
    ...lines,
    !lines.length && !damage && line("good", "This frame keeps every rule."),
  );
}
