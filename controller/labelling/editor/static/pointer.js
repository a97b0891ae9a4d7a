// The mouse on the canvas. A press becomes a click or, once it has moved a little, a drag.

import { distance, distanceToLine, encloses, rounded, spline } from "./geometry.js";
import * as labels from "./labels.js";
import { changed, drawingTrack, isChosen, state } from "./state.js";
import { pointsFor } from "./stencil.js";
import { canvas, chosenTrack, corners, pan, redraw, toPicture, view, zoom } from "./view.js";

const REACH = 8; // on the screen
const DRAG_FROM = 3;
const LEAST_BOX = 2;
let press = null;

const onScreen = (event) => ({ x: event.offsetX, y: event.offsetY });
const near = (length) => length * view.scale <= REACH;

function clamped({ x, y }) {
  const [width, height] = state.frame.size;
  return { x: Math.min(Math.max(x, 0), width - 1), y: Math.min(Math.max(y, 0), height - 1) };
}

function* boxes() {
  for (const shelf of ["signs", "switches"]) {
    for (const [key, item] of Object.entries(labels.items(state.frame.doc, shelf))) {
      if (item.marks?.length === 2) yield { shelf, key, item };
    }
  }
}

function* rails() {
  for (const [key, item] of Object.entries(state.frame.doc.tracks)) {
    for (const side of labels.SIDES)
      yield { shelf: "tracks", key, item, side, points: labels.railPoints(item, side) };
  }
}

// The nearest point or corner within reach, the chosen object's first.
function handleAt(place) {
  const handles = [
    ...[...rails()].flatMap((rail) => rail.points.map((point) => ({ ...rail, point }))),
    ...[...boxes()].flatMap((box) =>
      corners(box.item.marks).map((point, corner) => ({ ...box, point, corner })),
    ),
  ].filter(({ point }) => near(distance(point, place)));
  handles.sort((a, b) => distance(a.point, place) - distance(b.point, place));
  return (
    handles.find(({ shelf, key }) => isChosen(shelf, key)) ??
    (state.tool === "select" ? handles[0] : undefined)
  );
}

function objectAt(place) {
  const area = ({
    item: {
      marks: [a, b],
    },
  }) => Math.abs((a.x - b.x) * (a.y - b.y));
  const bed = ({ item }) => {
    const [left, right] = labels.SIDES.map((side) => spline(labels.railPoints(item, side)));
    return [...left, ...right.reverse()];
  };
  return (
    [...rails()].find(({ points }) => near(2 * distanceToLine(place, spline(points)))) ??
    [...boxes()]
      .sort((a, b) => area(a) - area(b))
      .find(({ item }) => encloses(corners(item.marks), place)) ??
    [...rails()].find((rail) => encloses(bed(rail), place))
  );
}

const choose = (found) => (state.chosen = found ? { shelf: found.shelf, key: found.key } : null);

// Each kind of drag is a function of where the mouse is now, in the picture.
function startDrag({ place, button }) {
  const { doc, damage } = state.frame;
  if (button !== 0 || damage) return null;
  const handle = handleAt(place);
  if (handle) {
    choose(handle);
    return handle.points
      ? movePoint(handle)
      : moveCorner(handle.item, corners(handle.item.marks)[(handle.corner + 2) % 4]);
  }
  if (state.tool === "switch" || state.tool === "sign") {
    const [shelf, item] =
      state.tool === "sign"
        ? ["signs", { label: state.signLabel }]
        : ["switches", { direction: "unknown", kind: "fork", marks: [], track_ids: [] }];
    choose({ shelf, key: labels.add(doc, shelf, item) });
    return moveCorner(item, rounded(clamped(place)));
  }
  const found = state.tool === "select" && objectAt(place);
  if (!found || !isChosen(found.shelf, found.key)) return null;
  if (!found.points) return moveBox(found.item, place);
  if (!near(distanceToLine(place, spline(found.points)))) return null;
  const point = rounded(place);
  labels.addPoint(found.item, found.side, point);
  return movePoint({ ...found, point });
}

const movePoint =
  ({ points, point }) =>
  (place) => {
    Object.assign(point, rounded(clamped(place)));
    labels.sortRail(points);
  };

const moveCorner = (item, fixed) => (place) => {
  const moved = rounded(clamped(place));
  item.marks = [Math.min, Math.max].map((pick) => ({
    x: pick(fixed.x, moved.x),
    y: pick(fixed.y, moved.y),
  }));
};

function moveBox(item, from) {
  const { marks } = item;
  return (place) => {
    const to = clamped(place);
    item.marks = marks.map(({ x, y }) => rounded({ x: x + to.x - from.x, y: y + to.y - from.y }));
  };
}

function click({ place, button }) {
  if (button === 2) deletePoint(place);
  else if (button === 0 && drawingTrack())
    state.frame.edit((doc) => extendTrack(doc, clamped(place)));
  else if (button === 0) choose(handleAt(place) ?? objectAt(place));
}

function extendTrack(doc, place) {
  if (!chosenTrack()) {
    choose({
      shelf: "tracks",
      key: (state.tool === "ego" && labels.egoKey(doc)) || labels.addTrack(doc, state.tool),
    });
  }
  const track = chosenTrack();
  for (const [side, point] of Object.entries(pointsFor(place, track)))
    labels.addPoint(track, side, point);
}

export function deletePoint(place) {
  const handle = place && handleAt(place);
  if (!handle?.points) return false;
  state.frame.edit((doc) => {
    handle.points.splice(handle.points.indexOf(handle.point), 1);
    if (labels.SIDES.every((side) => !labels.railPoints(handle.item, side).length))
      labels.remove(doc, handle);
  });
  return true;
}

function endDrag() {
  const { frame, chosen } = state;
  if (!chosen) return; // another frame has opened meanwhile
  const [a, b] = labels.items(frame.doc, chosen.shelf)[chosen.key].marks ?? [];
  if (a && Math.min(Math.abs(a.x - b.x), Math.abs(a.y - b.y)) < LEAST_BOX)
    frame.doc = JSON.parse(frame.committed);
  frame.commit();
}

canvas.onpointerdown = (event) => {
  if (!state.frame || press) return;
  document.activeElement.blur();
  canvas.setPointerCapture(event.pointerId);
  press = { last: onScreen(event), place: toPicture(onScreen(event)), button: event.button };
};

canvas.onpointermove = (event) => {
  if (!state.frame) return;
  const [now, place] = [onScreen(event), toPicture(onScreen(event))];
  if (press && !press.moved && distance(now, press.last) > DRAG_FROM) {
    Object.assign(press, { moved: true, drag: startDrag(press) });
  }
  if (press?.drag) {
    press.drag(place);
    state.frame.requestReview();
  } else if (press?.moved) {
    pan(now.x - press.last.x, now.y - press.last.y);
    press.last = now;
  }
  state.cursor = press?.moved && !press.drag ? null : clamped(place);
  state.dragging = Boolean(press?.drag);
  const idle = state.tool === "select" ? "grab" : "crosshair";
  canvas.style.cursor = press?.moved && !press.drag ? "grabbing" : handleAt(place) ? "move" : idle;
  redraw();
};

canvas.onpointerup = canvas.onpointercancel = (event) => {
  const ended = press;
  press = null;
  state.dragging = false;
  if (ended?.drag) endDrag();
  else if (ended && !ended.moved && event.type === "pointerup") click(ended);
  changed();
};

canvas.onpointerleave = () => {
  state.cursor = null;
  redraw();
};
canvas.oncontextmenu = (event) => event.preventDefault();
canvas.onwheel = (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), onScreen(event));
};
